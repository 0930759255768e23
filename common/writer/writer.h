/*
 * Writes one .events file through shared mappings, so a record is in the file once it is stored.
 * It holds no descriptor, uses no heap and calls nothing in libc that makes a system call.
 */
#pragma once

#include "common/files.h"
#include "common/lock.h"
#include "common/text.h"
#include "common/trace/read_codec.h"

struct trace_writer {
    struct trace_file_header *header; /* mapped; NULL when no file is open */
    char path[PATH_MAX];
    uint32_t next_id;
    struct lock growth_lock;
    uint8_t *frontier;        /* a mapping of the file's last page, to map further pages from */
    bool first_segment_taken; /* the first segment shares the header's page */
    bool maps_by_path;        /* as it must under an emulator */
    uint64_t reserved_size;   /* the file's size on disk, where that was set ahead */
};

/* One thread's way into a writer. Zero it, then set writer, and the context below. */
struct trace_stream {
    struct trace_writer *writer;
    struct trace_segment_header *segment;
    uint8_t *cursor;
    uint8_t *limit;
    struct trace_read last; /* its time_ns is the segment's current time */
    uint32_t pid, tid, phase;
    bool context_written;
    bool out_of_space;
    uint32_t segment_count; /* changes when the records written so far leave memory */
    struct {
        uint32_t file, stack;
        uint64_t offset;
    } last_load; /* of the latest record of loads */
};

/* Creates `folder` as a private trace with this id, or with none for a bare LD_PRELOAD, unless it
 * is one. Returns 0 or -errno: -ENOTEMPTY when it holds something else. */
int trace_folder_ensure(const char *folder, const char *id);

/* Writes the manifest in `path`, which is open as `folder`. Returns 0 or -errno. */
int trace_manifest_write(int folder, const char *path, const char *id, bool replace);

/* The stamp in a manifest's text, or 0. */
uint64_t trace_manifest_stamp(const char *manifest);

/* The name that a file with this header is created under. */
void trace_file_name(char name[TRACE_NAME_SIZE], const struct trace_file_header *header);

/* Returns 0, or -errno with the writer as it was. `folder` is absolute. `identity` says who writes,
 * and with what settings. `parent` is a forked child's, and may be `writer` itself; or NULL. */
int trace_writer_open(struct trace_writer *writer, const char *folder,
                      const struct trace_file_header *identity, const struct trace_writer *parent);
void trace_writer_close(struct trace_writer *writer);
uint32_t trace_writer_new_id(struct trace_writer *writer);

/* Says that something is missing, where no record can. */
static inline void trace_writer_flag_gap(struct trace_writer *writer, enum trace_gap gap)
{
    __atomic_fetch_or(&writer->header->gaps, 1ULL << gap, __ATOMIC_RELAXED);
}

static inline void trace_writer_note_exec(struct trace_writer *writer, uint32_t pid,
                                          uint64_t time_ns)
{
    struct trace_file_header *header = writer->header;
    header->last_exec_ns = time_ns;
    uint32_t slot = __atomic_fetch_add(&header->exec_count, 1, __ATOMIC_RELAXED);
    header->exec_pids[slot % TRACE_EXECS_KEPT] = pid;
}

/*
 * A thread has lost `cost_ns` to tracing between these times. Where other threads have spoken for
 * a part of that span already, its cost there is left out: they were slowed side by side.
 */
static inline void trace_add_overhead(struct trace_file_header *header, uint64_t from_ns,
                                      uint64_t to_ns, uint64_t cost_ns)
{
    enum {
        PARTS = 1024
    };
    uint64_t until_ns = __atomic_exchange_n(&header->overhead_until_ns, to_ns, __ATOMIC_RELAXED);
    uint64_t span_ns = to_ns - from_ns, fresh_ns = to_ns - MIN(MAX(until_ns, from_ns), to_ns);
    uint64_t share = MIN(cost_ns, span_ns) * PARTS / (span_ns ?: 1);
    cost_ns = fresh_ns == span_ns ? MIN(cost_ns, span_ns) : fresh_ns * share / PARTS;
    __atomic_fetch_add(&header->overhead_ns, cost_ns, __ATOMIC_RELAXED);
}

/* Growing a file past this raises SIGXFSZ, which would kill the program. */
uint64_t trace_file_size_limit(void);

/* Sizes the file ahead, for a process that is about to lose the right to do so. */
void trace_writer_extend_ahead(struct trace_writer *writer);

/* Maps a new segment of at least `size` bytes, with its disk space reserved; NULL if it cannot. */
struct trace_segment_header *trace_segment_acquire(struct trace_writer *writer, size_t size);
void trace_segment_release(struct trace_segment_header *segment);

/* Unmaps the stream's segment. The stream may be used again. */
void trace_stream_close(struct trace_stream *stream);

static inline void trace_stream_set_context(struct trace_stream *stream, uint32_t pid, uint32_t tid,
                                            uint32_t phase)
{
    if (stream->phase != phase || stream->tid != tid || stream->pid != pid) {
        stream->pid = pid;
        stream->tid = tid;
        stream->phase = phase;
        stream->context_written = false;
    }
}

/* Starts a segment or writes a context, as needed. False, with the loss counted, if it cannot. */
bool trace_stream_make_room(struct trace_stream *stream, size_t size, uint64_t time_ns);

static inline bool trace_stream_reserve(struct trace_stream *stream, size_t size, uint64_t time_ns)
{
    return (stream->context_written && (size_t)(stream->limit - stream->cursor) >= size) ||
           trace_stream_make_room(stream, size, time_ns);
}

static inline void trace_stream_commit(struct trace_stream *stream, uint8_t *end)
{
    stream->cursor = end;
    __atomic_store_n(&stream->segment->used, end - (uint8_t *)stream->segment, __ATOMIC_RELEASE);
}

/* Leaves room for the read. */
bool trace_write_disk_bytes(struct trace_stream *stream, uint64_t time_ns, uint64_t bytes);

static inline void trace_write_timed_read(struct trace_stream *stream, struct trace_read read,
                                          struct trace_timing timing)
{
    if (!(timing.disk_bytes ? trace_write_disk_bytes(stream, read.time_ns, timing.disk_bytes)
                            : trace_stream_reserve(stream, TRACE_READ_WINDOW, read.time_ns)))
        return;
    read.time_ns = MAX(read.time_ns, stream->last.time_ns);
    uint8_t *end = trace_read_encode(stream->cursor, &stream->last, &read);
    trace_stream_commit(stream, trace_duration_encode(end, timing.duration_ns));
}

/* For one whose duration is unknown. */
static inline void trace_write_read(struct trace_stream *stream, struct trace_read read)
{
    trace_write_timed_read(stream, read, (struct trace_timing){0});
}

/* Fills in the elapsed time. `time_ns` is when it ended. */
void trace_write_act(struct trace_stream *stream, uint64_t time_ns, struct trace_act act);

/* Charges a wait to the latest loads. */
void trace_write_fault(struct trace_stream *stream, uint64_t time_ns, struct trace_timing timing);

/* Fills in the run's tag and elapsed time. Returns it as it stands in the file, where it may be
 * extended until the stream's segment_count or context changes; or NULL if it was lost. */
struct trace_load_run *trace_write_load_run(struct trace_stream *stream, uint64_t time_ns,
                                            struct trace_load_run run);
void trace_write_load_range(struct trace_stream *stream, uint64_t time_ns,
                            struct trace_load_range range);

/* Like trace_write_load_run, with `room` bytes after it for offsets. */
struct trace_load_list *trace_write_load_list(struct trace_stream *stream, uint64_t time_ns,
                                              struct trace_load_list list, size_t room);

static inline void trace_stream_note_load(struct trace_stream *stream, uint32_t file,
                                          uint32_t stack, uint64_t offset)
{
    stream->last_load = (__typeof__(stream->last_load)){file, stack, offset};
}

/* Its words are zeros, and end at the stream's cursor. */
struct trace_journal *trace_write_journal(struct trace_stream *stream, uint64_t time_ns,
                                          size_t words, size_t room_after);

/* These belong in the journal's segment, and are false if that is full. */
bool trace_write_load_source(struct trace_stream *stream, struct trace_load_source source);
bool trace_write_packed_loads(struct trace_stream *stream, struct trace_context context,
                              const uint8_t *tokens, size_t size);

/* Returns the record's tag in the file, valid until segment_count changes; or NULL if lost. */
uint8_t *trace_write_note(struct trace_stream *stream, enum trace_tag tag, const void *note,
                          size_t note_size, const void *text, size_t text_size);
#define trace_write_text_note(stream, tag, note, text)                                             \
    trace_write_note(stream, tag, &(note), sizeof(note), text, strlen(text))
uint8_t *trace_write_gap(struct trace_stream *stream, enum trace_gap gap, const char *detail);

/* Writes the note for one opening of a file, and returns its id. */
uint32_t file_define(struct trace_stream *stream, const struct stat *status, const char *path);

/* The same for a URL. A size of 0 is unknown. */
uint32_t url_define(struct trace_stream *stream, const char *url, uint64_t size);

/* An enum trace_call. */
uint8_t trace_call_of_method(const char *method);

/* Notes that the file's bytes are in memory whose loads are not traced. */
void file_note_unwatched(struct trace_stream *stream, const char *path, enum trace_unwatched why);

/* Whether to guard this new mapping of a file. If not, the trace says why. */
bool mapping_is_watched(struct trace_stream *stream, const char *path, int protection, int flags);
