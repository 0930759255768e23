/* Appends records to a thread's segment. */
#include "common/raw_memory.h"
#include "common/writer/writer.h"

enum {
    CONTEXT_SIZE = TRACE_SIZED_PREFIX + sizeof(struct trace_context),
    LARGEST_SEGMENT = 256 << 10,
    LOSSES_BETWEEN_RETRIES = 4 << 10,
};

/* Segments grow by a quarter, so the last one's unused end stays small beside the rest. */
static size_t next_segment_size(const struct trace_stream *stream)
{
    size_t size = stream->segment ? stream->segment->size : 0;
    return MIN(size + size / 4, LARGEST_SEGMENT);
}

void trace_stream_close(struct trace_stream *stream)
{
    if (stream->segment)
        trace_segment_release(stream->segment);
    stream->segment = NULL;
    stream->cursor = stream->limit = NULL;
    stream->context_written = false;
    stream->segment_count++;
}

static bool start_next_segment(struct trace_stream *stream, size_t room)
{
    struct trace_file_header *header = stream->writer->header;
    size_t needed = sizeof(struct trace_segment_header) + room, wanted = next_segment_size(stream);
    struct trace_segment_header *segment = NULL;
    if (!stream->out_of_space || header->lost_events % LOSSES_BETWEEN_RETRIES == 0)
        segment = trace_segment_acquire(stream->writer, MAX(needed, wanted));
    stream->out_of_space = !segment;
    if (!segment) {
        __atomic_fetch_add(&header->lost_events, 1, __ATOMIC_RELAXED);
        trace_writer_flag_gap(stream->writer, TRACE_GAP_NO_SPACE);
        return false;
    }
    trace_stream_close(stream);
    stream->segment = segment;
    stream->cursor = (uint8_t *)(segment + 1);
    stream->limit = (uint8_t *)segment + segment->size;
    stream->last = (struct trace_read){0};
    return true;
}

static uint8_t *put_sized(struct trace_stream *stream, enum trace_tag tag, const void *fields,
                          size_t fields_size, const void *text, size_t text_size)
{
    uint8_t *record = stream->cursor, *at = record + TRACE_SIZED_PREFIX;
    uint32_t size = fields_size + text_size;
    record[0] = tag;
    memcpy(record + 1, &size, sizeof size);
    memcpy(at, fields, fields_size);
    if (text)
        memcpy(at + fields_size, text, text_size);
    trace_stream_commit(stream, at + size);
    return record;
}

bool trace_stream_make_room(struct trace_stream *stream, size_t size, uint64_t time_ns)
{
    time_ns = MAX(time_ns, stream->last.time_ns);
    if ((size_t)(stream->limit - stream->cursor) < CONTEXT_SIZE + size &&
        !start_next_segment(stream, CONTEXT_SIZE + size))
        return false;
    struct trace_context context = {time_ns, stream->pid, stream->tid, stream->phase};
    put_sized(stream, TRACE_TAG_CONTEXT, &context, sizeof context, NULL, 0);
    stream->last.time_ns = time_ns;
    stream->context_written = true;
    return true;
}

/* Makes room for a record whose time is 32 bits past the last one's, and advances the time. */
static bool reserve_timed(struct trace_stream *stream, size_t size, uint64_t time_ns,
                          uint32_t *elapsed_ns)
{
    if (time_ns > stream->last.time_ns + UINT32_MAX)
        stream->context_written = false;
    if (!trace_stream_reserve(stream, size, time_ns))
        return false;
    *elapsed_ns = time_ns > stream->last.time_ns ? time_ns - stream->last.time_ns : 0;
    stream->last.time_ns += *elapsed_ns;
    return true;
}

bool trace_write_disk_bytes(struct trace_stream *stream, uint64_t time_ns, uint64_t bytes)
{
    return trace_stream_reserve(stream, TRACE_SIZED_PREFIX + sizeof bytes + TRACE_READ_WINDOW,
                                time_ns) &&
           put_sized(stream, TRACE_TAG_DISK, &bytes, sizeof bytes, NULL, 0);
}

void trace_write_act(struct trace_stream *stream, uint64_t time_ns, struct trace_act act)
{
    uint32_t elapsed_ns;
    size_t size = act.offset || act.length || act.disk_bytes ? sizeof act
                                                             : offsetof(struct trace_act, offset);
    if (!reserve_timed(stream, TRACE_SIZED_PREFIX + size, time_ns, &elapsed_ns))
        return;
    act.elapsed_ns = elapsed_ns;
    put_sized(stream, TRACE_TAG_ACT, &act, size, NULL, 0);
}

void trace_write_fault(struct trace_stream *stream, uint64_t time_ns, struct trace_timing timing)
{
    struct trace_act act = {.kind = TRACE_ACT_FAULT,
                            .file = stream->last_load.file,
                            .stack = stream->last_load.stack,
                            .duration_ns = timing.duration_ns,
                            .offset = stream->last_load.offset,
                            .disk_bytes = timing.disk_bytes};
    if (act.file)
        trace_write_act(stream, time_ns, act);
}

struct trace_load_run *trace_write_load_run(struct trace_stream *stream, uint64_t time_ns,
                                            struct trace_load_run run)
{
    uint32_t elapsed_ns;
    if (!reserve_timed(stream, sizeof run, time_ns, &elapsed_ns))
        return NULL;
    struct trace_load_run *record = (struct trace_load_run *)stream->cursor;
    run.tag = TRACE_TAG_LOAD_RUN;
    run.elapsed_ns = elapsed_ns;
    trace_stream_note_load(stream, run.file, run.stack, run.offset);
    *record = run;
    trace_stream_commit(stream, (uint8_t *)(record + 1));
    return record;
}

void trace_write_load_range(struct trace_stream *stream, uint64_t time_ns,
                            struct trace_load_range range)
{
    uint32_t elapsed_ns;
    if (!reserve_timed(stream, TRACE_SIZED_PREFIX + sizeof range, time_ns, &elapsed_ns))
        return;
    range.elapsed_ns = elapsed_ns;
    trace_stream_note_load(stream, range.file, range.stack, range.offset);
    put_sized(stream, TRACE_TAG_LOAD_RANGE, &range, sizeof range, NULL, 0);
}

struct trace_load_list *trace_write_load_list(struct trace_stream *stream, uint64_t time_ns,
                                              struct trace_load_list list, size_t room)
{
    uint32_t elapsed_ns;
    if (!reserve_timed(stream, TRACE_SIZED_PREFIX + sizeof list + room, time_ns, &elapsed_ns))
        return NULL;
    list.elapsed_ns = elapsed_ns;
    trace_stream_note_load(stream, list.file, list.stack,
                           list.file == stream->last_load.file ? stream->last_load.offset : 0);
    uint8_t *record = put_sized(stream, TRACE_TAG_LOAD_LIST, &list, sizeof list, NULL, room);
    return (struct trace_load_list *)(record + TRACE_SIZED_PREFIX);
}

struct trace_journal *trace_write_journal(struct trace_stream *stream, uint64_t time_ns,
                                          size_t words, size_t room_after)
{
    const size_t word = sizeof(uint64_t), head = TRACE_SIZED_PREFIX + sizeof(struct trace_journal);
    if (!trace_stream_reserve(stream, head + word + words * word + room_after, time_ns))
        return NULL;
    size_t room = -(uintptr_t)(stream->cursor + head) % word + words * word;
    memset(stream->cursor + head, 0, room);
    return (struct trace_journal *)(put_sized(stream, TRACE_TAG_JOURNAL, &(struct trace_journal){0},
                                              sizeof(struct trace_journal), NULL, room) +
                                    TRACE_SIZED_PREFIX);
}

bool trace_write_load_source(struct trace_stream *stream, struct trace_load_source source)
{
    return (size_t)(stream->limit - stream->cursor) >= TRACE_SIZED_PREFIX + sizeof source &&
           put_sized(stream, TRACE_TAG_LOAD_SOURCE, &source, sizeof source, NULL, 0);
}

bool trace_write_packed_loads(struct trace_stream *stream, struct trace_context context,
                              const uint8_t *tokens, size_t size)
{
    uint32_t elapsed_ns = 0, pid = stream->pid, tid = stream->tid, phase = stream->phase;
    size_t whole = TRACE_SIZED_PREFIX + sizeof elapsed_ns + size;
    if ((size_t)(stream->limit - stream->cursor) < CONTEXT_SIZE + whole) {
        /* A reader places the journal's words last, so nothing later may follow them. */
        trace_stream_make_room(stream, whole, context.time_ns);
        return false;
    }
    trace_stream_set_context(stream, context.pid, context.tid, context.phase);
    reserve_timed(stream, whole, context.time_ns, &elapsed_ns);
    put_sized(stream, TRACE_TAG_PACKED_LOADS, &elapsed_ns, sizeof elapsed_ns, tokens, size);
    trace_stream_set_context(stream, pid, tid, phase);
    return true;
}

uint8_t *trace_write_note(struct trace_stream *stream, enum trace_tag tag, const void *note,
                          size_t note_size, const void *text, size_t text_size)
{
    if (!trace_stream_reserve(stream, TRACE_SIZED_PREFIX + note_size + text_size,
                              stream->writer->header->start.monotonic_ns))
        return NULL;
    stream->segment->flags |= TRACE_SEGMENT_HAS_NOTES;
    return put_sized(stream, tag, note, note_size, text, text_size);
}

uint8_t *trace_write_gap(struct trace_stream *stream, enum trace_gap gap, const char *detail)
{
    struct trace_gap_note note = {gap};
    uint8_t *record = trace_write_text_note(stream, TRACE_TAG_GAP, note, detail);
    if (!record)
        trace_writer_flag_gap(stream->writer, gap);
    return record;
}
