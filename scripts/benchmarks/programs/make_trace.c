/*
 * Writes a synthetic trace of any size, far faster than a program could make it:
 *
 *     make_trace FOLDER scattered|sequential|loads|copies EVENTS [FILES [PROCESSES]]
 *     make_trace FOLDER scattered|chunks EVENTS /A/REAL/FILE
 *
 * With `chunks`, the file ends in blocks of CHUNK_SIZE bytes, and each read is one of the last
 * CHUNK_COUNT. Each process goes through the phases open, list and read; all run at the same time.
 * The same arguments give the same events.
 */
#include "common/writer/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    READ_SIZE = 64,
    NS_PER_EVENT = 800,
    FIRST_PID = 1000,
    COPY_LANES = 4, /* as in an unrolled memcpy */
    COPY_WIDTH = 32,
    COPY_SIZE = 1 << 20,
    CHUNK_SIZE = 4096,
    CHUNK_COUNT = 100000,
};
static const uint64_t DATA_SIZE = 1ULL << 36; /* of all files together */

struct plan {
    const char *folder, *real_file;
    void (*write_event)(const struct plan *, struct trace_stream *, struct trace_read, uint64_t);
    uint64_t events, files, processes, file_size;
    uint64_t start_ns, modified_ns;
};

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (state ^ state >> 29) >> 8;
}

/* Each of these gets a read with a time, a file and a random offset, and the event's number. */
static void write_scattered(const struct plan *plan, struct trace_stream *stream,
                            struct trace_read read, uint64_t number)
{
    (void)plan, (void)number;
    trace_write_read(stream, read);
}

static void write_sequential(const struct plan *plan, struct trace_stream *stream,
                             struct trace_read read, uint64_t number)
{
    read.offset = number * READ_SIZE % (plan->file_size - READ_SIZE);
    trace_write_read(stream, read);
}

static void write_chunk(const struct plan *plan, struct trace_stream *stream,
                        struct trace_read read, uint64_t number)
{
    (void)number;
    read.offset = plan->file_size - (1 + read.offset % CHUNK_COUNT) * CHUNK_SIZE;
    read.length = CHUNK_SIZE;
    trace_write_read(stream, read);
}

static void write_load(const struct plan *plan, struct trace_stream *stream, struct trace_read read,
                       uint64_t number)
{
    (void)plan, (void)number;
    trace_write_load_run(
        stream, read.time_ns,
        (struct trace_load_run){.width = 8, .file = read.file, .offset = read.offset, .count = 1});
}

static void write_copy(const struct plan *plan, struct trace_stream *stream, struct trace_read read,
                       uint64_t number)
{
    uint64_t start = number / COPY_LANES * COPY_SIZE % plan->file_size;
    trace_write_load_run(stream, read.time_ns,
                         (struct trace_load_run){.width = COPY_WIDTH,
                                                 .file = read.file,
                                                 .offset = start + number % COPY_LANES * COPY_WIDTH,
                                                 .stride = COPY_LANES * COPY_WIDTH,
                                                 .count = COPY_SIZE / (COPY_LANES * COPY_WIDTH)});
}

static struct trace_stream begin_file(const struct plan *plan, struct trace_writer *writer,
                                      uint32_t pid, enum trace_role role)
{
    static const char COMMAND[] = "synthetic";
    struct trace_file_header identity = {
        .pid = pid, .rank = -1, .role = role, .load_mode = TRACE_LOADS_FAST};
    int result = trace_writer_open(writer, plan->folder, &identity, NULL);
    if (result != 0) {
        fprintf(stderr, "%s: %s\n", plan->folder, strerror(-result));
        exit(1);
    }
    struct trace_stream stream = {.writer = writer, .pid = pid, .tid = pid};
    struct trace_command_note note = {plan->start_ns};
    trace_write_note(&stream, TRACE_TAG_COMMAND, &note, sizeof note, COMMAND, sizeof COMMAND);
    return stream;
}

static void end_file(struct trace_stream *stream, uint64_t time_ns)
{
    struct trace_end_note note = {time_ns, TRACE_END_EXIT, 0};
    trace_write_note(stream, TRACE_TAG_END, &note, sizeof note, NULL, 0);
    trace_stream_close(stream);
    trace_writer_close(stream->writer);
}

static void start_phase(struct trace_stream *stream, const char *name, uint64_t time_ns)
{
    struct trace_phase_note note = {trace_writer_new_id(stream->writer), time_ns, true};
    trace_write_note(stream, TRACE_TAG_PHASE, &note, sizeof note, name, strlen(name));
    trace_stream_set_context(stream, stream->pid, stream->tid, note.id);
}

/* Processes share the files out; with fewer files than processes, they share files. */
static uint64_t open_files(const struct plan *plan, struct trace_stream *stream, uint64_t process)
{
    uint64_t count = 0;
    for (uint64_t file = process % plan->files; file < plan->files; file += plan->processes) {
        char made_up[64];
        const char *path = plan->real_file ? plan->real_file : made_up;
        snprintf(made_up, sizeof made_up, "/synthetic/data/part-%06lu.bin", (unsigned long)file);
        struct trace_file_note note = {.id = trace_writer_new_id(stream->writer),
                                       .mode = S_IFREG,
                                       .size = plan->file_size,
                                       .modified_ns = plan->modified_ns};
        trace_write_note(stream, TRACE_TAG_FILE, &note, sizeof note, path, strlen(path));
        count++;
    }
    return count;
}

static uint64_t write_process(const struct plan *plan, uint64_t process)
{
    struct trace_writer writer = {0};
    struct trace_stream stream = begin_file(plan, &writer, FIRST_PID + process, TRACE_ROLE_PRELOAD);
    writer.header->start.realtime_ns -= writer.header->start.monotonic_ns - plan->start_ns;
    writer.header->start.monotonic_ns = plan->start_ns;
    uint64_t files = open_files(plan, &stream, process), time_ns = plan->start_ns;
    uint64_t events = (plan->events + process) / plan->processes;

    start_phase(&stream, "open", time_ns);
    for (uint64_t i = 0; i < events; i++) {
        time_ns += NS_PER_EVENT / 2 + next_random() % NS_PER_EVENT;
        if (i == events / 100 || i == events / 10)
            start_phase(&stream, i == events / 10 ? "read" : "list", time_ns);
        struct trace_read read = {.time_ns = time_ns,
                                  .offset = next_random() % (plan->file_size - READ_SIZE),
                                  .length = READ_SIZE,
                                  .file = 1 + i * files / events,
                                  .call = TRACE_CALL_PREAD};
        plan->write_event(plan, &stream, read, i);
    }
    end_file(&stream, time_ns);
    return time_ns;
}

static bool read_plan(struct plan *plan, int argc, char **argv)
{
    if (argc < 4)
        return false;
    *plan = (struct plan){.folder = argv[1],
                          .write_event = !strcmp(argv[2], "scattered")    ? write_scattered
                                         : !strcmp(argv[2], "sequential") ? write_sequential
                                         : !strcmp(argv[2], "chunks")     ? write_chunk
                                         : !strcmp(argv[2], "loads")      ? write_load
                                         : !strcmp(argv[2], "copies")     ? write_copy
                                                                          : NULL,
                          .events = strtoull(argv[3], NULL, 10),
                          .files = argc > 4 ? strtoull(argv[4], NULL, 10) : 1,
                          .processes = argc > 5 ? strtoull(argv[5], NULL, 10) : 1};
    plan->file_size = plan->files ? DATA_SIZE / plan->files : 0;
    struct stat status;
    if (argc > 4 && *argv[4] == '/' && stat(argv[4], &status) == 0) {
        plan->real_file = argv[4];
        plan->files = 1;
        plan->file_size = status.st_size;
        plan->modified_ns = status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec;
    }
    return plan->write_event && plan->file_size > READ_SIZE && plan->processes;
}

int main(int argc, char **argv)
{
    struct plan plan;
    if (!read_plan(&plan, argc, argv)) {
        fputs("usage: make_trace FOLDER scattered|sequential|loads|copies EVENTS [FILES "
              "[PROCESSES]]\n       make_trace FOLDER scattered|chunks EVENTS /A/REAL/FILE\n",
              stderr);
        return 2;
    }
    int result = trace_folder_ensure(plan.folder, "synthetic");
    if (result != 0) {
        fprintf(stderr, "%s: %s\n", plan.folder, strerror(-result));
        return 1;
    }
    struct trace_writer writer = {0};
    struct trace_stream recorder = begin_file(&plan, &writer, 1, TRACE_ROLE_RECORDER);
    uint64_t end_ns = plan.start_ns = writer.header->start.monotonic_ns;
    for (uint64_t process = 0; process < plan.processes; process++) {
        uint64_t time_ns = write_process(&plan, process);
        end_ns = time_ns > end_ns ? time_ns : end_ns;
    }
    end_file(&recorder, end_ns);
    return 0;
}
