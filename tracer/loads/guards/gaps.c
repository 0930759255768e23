#include "tracer/loads/guards/gaps.h"

#include "common/text.h"
#include "tracer/loads/host.h"

/* One gap makes a report incomplete; thousands would only bury its other warnings. */
enum {
    MOST_GAPS = 32,
    LONGEST_SENTENCE = 512
};

static uint64_t written[MOST_GAPS];
static unsigned written_count;

static bool is_new(const char *detail)
{
    uint64_t hash = 0;
    for (; *detail; detail++)
        hash = hash * 131 + (unsigned char)*detail;
    for (unsigned i = 0; i < MOST_GAPS; i++)
        if (__atomic_load_n(&written[i], __ATOMIC_RELAXED) == hash)
            return false;
    if (__atomic_load_n(&written_count, __ATOMIC_RELAXED) >= MOST_GAPS)
        return false;
    unsigned index = __atomic_fetch_add(&written_count, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&written[index % MOST_GAPS], hash, __ATOMIC_RELAXED);
    return true;
}

static void write_gap(enum trace_gap gap, const char *detail)
{
    struct trace_stream *stream = host_stream();
    if (stream && is_new(detail))
        trace_write_gap(stream, gap, detail);
}

const char *gap_stop_reason;

void gap_stopped(void)
{
    if (gap_stop_reason)
        write_gap(TRACE_GAP_OTHER, gap_stop_reason);
}

void gap_unguarded(const char *path)
{
    write_gap(TRACE_GAP_UNGUARDED_MAPPING, path);
}

static void write_sentence(const char *const parts[])
{
    char buffer[LONGEST_SENTENCE];
    struct text sentence = text_in(buffer, sizeof buffer);
    for (; *parts; parts++)
        text_add(&sentence, *parts);
    write_gap(TRACE_GAP_OTHER, sentence.bytes);
}

void gap_unwatched(const char *path, const char *reason)
{
    write_sentence((const char *[]){"loads from a buffer that holds ", path ? path : "a file",
                                    " are missing, because ", reason, NULL});
}

void gap_near_limit(const char *limit)
{
    write_sentence((const char *[]){"the program came near ", limit,
                                    ", where a guarded mapping counts twice, so later loads are "
                                    "missing; raise the limit or use --loads page",
                                    NULL});
}

void gap_unsized_read(void)
{
    write_gap(TRACE_GAP_OTHER, "a system call such as ioctl was given traced memory, and how much "
                               "of it the kernel read is not known");
}

void gap_remote_copy(void)
{
    write_gap(TRACE_GAP_OTHER,
              "one process copied another's traced memory with process_vm_readv or "
              "process_vm_writev, as MPI does, and those loads are missing");
}
