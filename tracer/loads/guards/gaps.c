#include "tracer/loads/guards/engine.h"

enum {
    LONGEST_SENTENCE = 512
};

static void write_gap(enum trace_gap gap, const char *detail)
{
    struct trace_stream *stream = host_stream();
    uint64_t hash = text_hash(1, detail);
    for (unsigned i = 0; i < MOST_GAPS; i++)
        if (!stream || __atomic_load_n(&guards->gaps[i], __ATOMIC_RELAXED) == hash)
            return;
    /* A report may exclude every file that has been named, and must not seem complete then. */
    if (__atomic_load_n(&guards->gap_count, __ATOMIC_RELAXED) >= MOST_GAPS) {
        trace_writer_flag_gap(stream->writer, gap);
        return;
    }
    unsigned index = __atomic_fetch_add(&guards->gap_count, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&guards->gaps[index % MOST_GAPS], hash, __ATOMIC_RELAXED);
    trace_write_gap(stream, gap, detail);
}

void gap_unguarded(const char *path)
{
    write_gap(TRACE_GAP_UNGUARDED_MAPPING, path);
}

void gap_say(const char *sentence)
{
    if (sentence)
        write_gap(TRACE_GAP_OTHER, sentence);
}

void gap_unwatched(const char *path, const char *reason)
{
    char buffer[LONGEST_SENTENCE];
    text_format(buffer, sizeof buffer, "loads from a buffer that holds %s are missing, because %s",
                path ? path : "a file", reason);
    gap_say(buffer);
}
