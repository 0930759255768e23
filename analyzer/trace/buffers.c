/* The ranges of files whose copies in memory were traced, and the reads that filled them. */
#include "analyzer/trace/events.h"
#include "analyzer/trace/store.h"

static int compare_owners(const struct trace_buffer *a, const struct trace_buffer *b)
{
    return COMPARE(a->file, b->file) ?: COMPARE(a->process, b->process);
}

static int compare_starts(const void *a, const void *b)
{
    const struct trace_buffer *first = a, *second = b;
    return compare_owners(first, second) ?: COMPARE(first->offset, second->offset);
}

/* 0 if the first starts within the second, or at its end. */
static int compare_start_with_range(const void *a, const void *b)
{
    const struct trace_buffer *first = a, *range = b;
    int order = compare_starts(first, range);
    bool is_within =
        !compare_owners(first, range) && first->offset - range->offset <= range->length;
    return order > 0 && is_within ? 0 : order;
}

static void join_neighbours(GArray *buffers)
{
    g_array_sort(buffers, compare_starts);
    struct trace_buffer *all = (void *)buffers->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < buffers->len; i++) {
        if (!kept || compare_start_with_range(&all[i], &all[kept - 1]) != 0) {
            all[kept++] = all[i];
            continue;
        }
        struct trace_buffer *last = &all[kept - 1];
        last->length = MAX(last->length, all[i].offset - last->offset + all[i].length);
        last->time_ns = MAX(last->time_ns, all[i].time_ns);
    }
    g_array_set_size(buffers, kept);
}

void buffers_resolve(struct trace *trace)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < trace->buffers->len; i++) {
        struct trace_buffer buffer = *trace_buffer(trace, i);
        uint32_t opening =
            store_look_up(trace->store, buffer.process, buffer.file, DEFINES_OPENING);
        buffer.process = store_image(trace->store, buffer.process)->process;
        if (opening == TRACE_NONE || buffer.process == TRACE_NONE)
            continue;
        buffer.file = trace_opening(trace, opening)->file;
        trace_file(trace, buffer.file)->buffered_bytes += buffer.length;
        *trace_buffer(trace, kept++) = buffer;
    }
    g_array_set_size(trace->buffers, kept);
    join_neighbours(trace->buffers);
}

/* Under --buffers a fill is known by its size; readscope_watch follows reads of any size. */
bool fills_buffer(const struct trace *trace, const struct image *image,
                  const struct trace_event *event)
{
    uint64_t threshold = image->header.buffer_threshold;
    if (event->kind != EVENT_READ || event->length < MAX(threshold, 1))
        return false;
    struct trace_buffer read = {
        .offset = event->offset, .file = event->file, .process = event->process};
    const struct trace_buffer *buffer = bsearch(&read, trace->buffers->data, trace->buffers->len,
                                                sizeof read, compare_start_with_range);
    return buffer && event->offset + event->length - buffer->offset <= buffer->length &&
           (threshold || event->time_ns <= buffer->time_ns);
}
