#include "analyzer/trace/unpacker.h"

static const int LARGEST_RECORD = 16 << 20; /* above the kernel's limit on a command line */
static const uint64_t NO_ID = UINT64_MAX;

void cursor_start(struct cursor *cursor, const struct trace *trace, const struct segment *segment,
                  size_t window_size)
{
    uint8_t *window = cursor->window;
    size_t capacity = cursor->capacity;
    struct unpacker *unpacker = cursor->unpacker;
    if (unpacker)
        unpacker_reset(unpacker);
    if (!window) {
        capacity = window_size;
        window = g_malloc(capacity + TRACE_READ_WINDOW);
    }
    *cursor =
        (struct cursor){.trace = trace,
                        .segment = segment,
                        .image = store_image(trace->store, segment->image),
                        .window = window,
                        .capacity = capacity,
                        .unpacker = unpacker,
                        .at = window,
                        .end = window,
                        .is_timed = store_image(trace->store, segment->image)->header.version > 1,
                        .file_id = NO_ID,
                        .stack_id = NO_ID};
}

void cursor_clear(struct cursor *cursor)
{
    g_clear_pointer(&cursor->window, g_free);
    g_clear_pointer(&cursor->unpacker, unpacker_free);
}

static size_t bytes_held(const struct cursor *cursor)
{
    return cursor->end - cursor->at;
}

void cursor_cut_segment(const struct cursor *cursor, struct segment *segment)
{
    segment->size = cursor->fetched - bytes_held(cursor);
    segment->is_cut = true;
    image_note_damage(store_image(cursor->trace->store, segment->image),
                      segment->offset + segment->size);
}

/* Afterwards the window holds `wanted` bytes, or all that the segment has left. */
static void refill(struct cursor *cursor, size_t wanted)
{
    size_t held = bytes_held(cursor), left = cursor->segment->size - cursor->fetched;
    if (!left)
        return;
    memmove(cursor->window, cursor->at, held);
    if (MIN(wanted, held + left) > cursor->capacity) {
        cursor->capacity = MIN(wanted, held + left);
        cursor->window = g_realloc(cursor->window, cursor->capacity + TRACE_READ_WINDOW);
    }
    size_t size = MIN(left, cursor->capacity - held);
    static GMutex open_files;
    MUTEX_HELD(&open_files);
    size_t count = store_read(cursor->trace->store, cursor->segment->image, cursor->window + held,
                              size, cursor->segment->offset + cursor->fetched);
    memset(cursor->window + held + count, 0, TRACE_READ_WINDOW);
    cursor->damaged |= count < size;
    cursor->fetched += count;
    cursor->at = cursor->window;
    cursor->end = cursor->window + held + count;
}

static inline bool has_record(struct cursor *cursor)
{
    if (bytes_held(cursor) < TRACE_READ_WINDOW)
        refill(cursor, TRACE_READ_WINDOW);
    return cursor->at < cursor->end && !cursor->damaged;
}

static inline bool holds(struct cursor *cursor, size_t size)
{
    if (bytes_held(cursor) < size)
        refill(cursor, size);
    return bytes_held(cursor) >= size || cursor_stop_at_damage(cursor);
}

bool cursor_peek(struct cursor *cursor, struct sized_record *record)
{
    uint32_t size;
    if (*cursor->at < TRACE_TAG_FIRST_SIZED || !holds(cursor, TRACE_SIZED_PREFIX))
        return cursor_stop_at_damage(cursor);
    memcpy(&size, cursor->at + 1, sizeof size);
    if (size > LARGEST_RECORD || !holds(cursor, TRACE_SIZED_PREFIX + size))
        return cursor_stop_at_damage(cursor);
    *record = (struct sized_record){*cursor->at, cursor->at + TRACE_SIZED_PREFIX, size};
    return true;
}

static bool take_context(struct cursor *cursor, const struct sized_record *record)
{
    if (record->size < sizeof cursor->context)
        return cursor_stop_at_damage(cursor);
    memcpy(&cursor->context, record->bytes, sizeof cursor->context);
    cursor->last.time_ns = cursor->context.time_ns;
    cursor->context_resolved = false;
    return true;
}

static inline const uint8_t *take_duration(bool is_timed, const uint8_t *at, uint64_t *duration_ns)
{
    *duration_ns = 0;
    return is_timed ? trace_duration_decode(at, duration_ns) : at;
}

bool cursor_take_note(struct cursor *cursor, struct sized_record *note)
{
    while (has_record(cursor)) {
        size_t size = sizeof(struct trace_load_run);
        note->tag = *cursor->at;
        if (note->tag & TRACE_TAG_READ) {
            size = take_duration(cursor->is_timed, trace_read_decode(cursor->at, &cursor->last),
                                 &(uint64_t){0}) -
                   cursor->at;
        } else if (note->tag != TRACE_TAG_LOAD_RUN) {
            if (!cursor_peek(cursor, note) ||
                (note->tag == TRACE_TAG_CONTEXT && !take_context(cursor, note)))
                return false;
            size = TRACE_SIZED_PREFIX + note->size;
        }
        if (!holds(cursor, size))
            return false;
        cursor->at += size;
        if (note->tag >= TRACE_TAG_FIRST_NOTE && note->tag < TRACE_TAG_READ)
            return true;
    }
    return false;
}

/* Names that were lost with another part of the trace read as unknown. */
static bool resolve_context(struct cursor *cursor)
{
    const struct trace *trace = cursor->trace;
    uint32_t image = cursor->segment->image, id = cursor->context.phase;
    cursor->process = process_of(trace, image, cursor->context.pid,
                                 image_time(cursor->image, cursor->last.time_ns));
    cursor->phase = id ? store_look_up(trace->store, image, id, DEFINES_PHASE) : TRACE_MAIN_PHASE;
    if (cursor->phase == TRACE_NONE)
        cursor->phase = store_add_phase(trace, UNKNOWN_NAME);
    uint32_t given =
        lineage_phase(trace, cursor->image->process,
                      image_time(cursor->image, cursor->last.time_ns), &cursor->phase_until_ns);
    cursor->phase = given == TRACE_NONE ? cursor->phase : given;
    if (cursor->process == TRACE_NONE || cursor->phase == TRACE_NONE)
        return false;
    cursor->infers_phases = !id && !trace_process(trace, cursor->process)->has_markers &&
                            !trace->store->has_outer_phases;
    cursor->context_resolved = true;
    return true;
}

static bool resolve_file(struct cursor *cursor, uint32_t id)
{
    struct trace_store *store = cursor->trace->store;
    cursor->opening = store_look_up(store, cursor->segment->image, id, DEFINES_OPENING);
    if (cursor->opening == TRACE_NONE) {
        if (store->unknown_opening == TRACE_NONE && !store->sealed)
            store->unknown_opening =
                store_add_opening(cursor->trace, UNKNOWN_NAME, (struct trace_opening){0});
        if ((cursor->opening = store->unknown_opening) == TRACE_NONE)
            return false;
    }
    cursor->file_id = id;
    cursor->file = trace_opening(cursor->trace, cursor->opening)->file;
    cursor->counts_disk =
        cursor->trace->counts_disk && !trace_file(cursor->trace, cursor->file)->disk_unknown;
    return true;
}

static void resolve_stack(struct cursor *cursor, uint32_t id)
{
    uint32_t stack = store_look_up(cursor->trace->store, cursor->segment->image, id, DEFINES_STACK);
    cursor->stack_id = id;
    cursor->stack = stack == TRACE_NONE ? TRACE_NO_STACK : stack;
}

/* Fills in what all kinds of event have. */
static inline bool finish_event(struct cursor *cursor, struct trace_event *event, uint32_t file_id,
                                uint32_t stack_id)
{
    event->time_ns = image_time(cursor->image, cursor->last.time_ns);
    if (((!cursor->context_resolved || event->time_ns >= cursor->phase_until_ns) &&
         !resolve_context(cursor)) ||
        (file_id != cursor->file_id && !resolve_file(cursor, file_id)))
        return cursor_stop_at_damage(cursor);
    if (stack_id != cursor->stack_id)
        resolve_stack(cursor, stack_id);
    if (!cursor->counts_disk && !event_is_of(event, KINDS_OF_LOOKUP | 1 << EVENT_REQUEST))
        event->disk_bytes = DISK_UNKNOWN;
    event->file = cursor->file;
    event->opening = cursor->opening;
    event->stack = cursor->stack;
    event->phase =
        cursor->infers_phases ? trace_stack(cursor->trace, cursor->stack)->phase : cursor->phase;
    event->process = cursor->process;
    event->tid = cursor->context.tid;
    event->stored_in = cursor->segment - store_segment(cursor->trace->store, 0);
    event->fills_buffer = false;
    return true;
}

/* The take_ functions return whether they made an event. */
static inline bool take_read(struct cursor *cursor, struct trace_event *event)
{
    const struct trace_read *read = &cursor->last;
    const uint8_t *next = take_duration(
        cursor->is_timed, trace_read_decode(cursor->at, &cursor->last), &event->duration_ns);
    if (next > cursor->end || read->offset + read->length < read->offset)
        return cursor_stop_at_damage(cursor);
    event->offset = read->offset;
    event->length = read->length;
    event->disk_bytes = event->duration_ns ? cursor->disk_bytes : DISK_UNKNOWN;
    cursor->disk_bytes = 0;
    event->stride = 0;
    event->count = 1;
    event->kind = EVENT_READ;
    event->call = read->call;
    event->estimated = read->estimated;
    if (!finish_event(cursor, event, read->file, read->stack))
        return false;
    cursor->at = next;
    return true;
}

/*
 * The usual case, in a loop that keeps its state in registers: further reads that differ from
 * events[-1] only in time and range. Returns how many it made.
 */
G_GNUC_NO_INLINE static size_t take_like_reads(struct cursor *cursor, struct trace_event *events,
                                               size_t room)
{
    struct trace_event model = events[-1], *event = events;
    model.estimated = false;
    model.disk_bytes = model.disk_bytes == DISK_UNKNOWN ? DISK_UNKNOWN : 0;
    const bool is_timed = cursor->is_timed;
    const uint64_t until_ns = MIN(cursor->phase_until_ns, INT64_MAX);
    const uint8_t *at = cursor->at;
    const uint64_t clock_shift = cursor->image->clock_shift;
    struct trace_read read = cursor->last;
    /* No such record is longer than the window, and values near 2^64 are left to take_read. */
    const struct trace_event *end = events + MIN(room, bytes_held(cursor) / TRACE_READ_WINDOW);
    for (; event < end && trace_read_is_like_last(at); event++) {
        struct trace_read next = read;
        uint64_t duration_ns;
        const uint8_t *after =
            take_duration(is_timed, trace_read_decode_range(at, &next), &duration_ns);
        if ((int64_t)(next.offset | next.length) < 0 || next.time_ns + clock_shift >= until_ns)
            break;
        memcpy(event, &model, sizeof model);
        event->time_ns = next.time_ns + clock_shift;
        event->offset = next.offset;
        event->length = next.length;
        event->duration_ns = duration_ns;
        read = next;
        at = after;
    }
    cursor->at = at;
    cursor->last = read;
    return event - events;
}

static bool finish_load(struct cursor *cursor, struct trace_event *event, uint32_t file_id,
                        uint32_t stack_id)
{
    uint64_t lowest = event_lowest_offset(event);
    if (!event->length || lowest > event->offset || lowest + event_extent(event) < lowest)
        return cursor_stop_at_damage(cursor);
    event->kind = EVENT_LOAD;
    return finish_event(cursor, event, file_id, stack_id);
}

static bool take_load_run(struct cursor *cursor, struct trace_event *event)
{
    struct trace_load_run run;
    if (!holds(cursor, sizeof run))
        return false;
    memcpy(&run, cursor->at, sizeof run);
    cursor->last.time_ns += run.elapsed_ns;
    *event = (struct trace_event){
        .offset = run.offset, .length = run.width, .stride = run.stride, .count = run.count};
    if (run.count && !finish_load(cursor, event, run.file, run.stack))
        return false;
    cursor->at += sizeof run;
    return run.count > 0;
}

static bool take_load_range(struct cursor *cursor, const struct sized_record *record,
                            struct trace_event *event)
{
    struct trace_load_range range;
    if (record->size < sizeof range)
        return cursor_stop_at_damage(cursor);
    memcpy(&range, record->bytes, sizeof range);
    cursor->last.time_ns += range.elapsed_ns;
    *event = (struct trace_event){.offset = range.offset, .length = range.length, .count = 1};
    return range.length && finish_load(cursor, event, range.file, range.stack);
}

/* A kind that came later than this reader is passed over. */
static bool take_act(struct cursor *cursor, const struct sized_record *record,
                     struct trace_event *event)
{
    struct trace_act act = {0};
    memcpy(&act, record->bytes, MIN(record->size, sizeof act));
    if (record->size < offsetof(struct trace_act, offset) || act.offset + act.length < act.offset)
        return cursor_stop_at_damage(cursor);
    cursor->last.time_ns += act.elapsed_ns;
    *event = (struct trace_event){.offset = act.offset,
                                  .length = act.length,
                                  .duration_ns = act.duration_ns,
                                  .disk_bytes = act.disk_bytes,
                                  .status = act.status & TRACE_STATUS_MASK,
                                  .is_part = act.status & TRACE_STATUS_PART,
                                  .count = 1,
                                  .kind = act.kind,
                                  .call = act.call};
    event->has_content = act.call == TRACE_CALL_GET && act.length &&
                         !(act.status & TRACE_STATUS_ENCODED) &&
                         (event->status == 200 || event->status == 206);
    return act.kind >= EVENT_OPEN && act.kind < EVENT_KIND_COUNT &&
           finish_event(cursor, event, act.file, act.stack);
}

/* Returns how many events it made, and stays on the list until it has made all. */
static size_t take_load_list(struct cursor *cursor, struct trace_event *events, size_t room)
{
    struct sized_record record;
    struct trace_load_list list;
    if (!cursor_peek(cursor, &record) || record.size < sizeof list)
        return cursor_stop_at_damage(cursor);
    memcpy(&list, record.bytes, sizeof list);
    if (!list.offset_size || list.offset_size > sizeof(uint64_t) ||
        list.count > (record.size - sizeof list) / list.offset_size)
        return cursor_stop_at_damage(cursor);
    if (!cursor->listed)
        cursor->last.time_ns += list.elapsed_ns;

    size_t made = 0;
    for (; made < room && cursor->listed < list.count; made++, cursor->listed++) {
        const uint8_t *entry = record.bytes + sizeof list + cursor->listed * list.offset_size;
        uint64_t offset; /* the window has room to spare after any record */
        memcpy(&offset, entry, sizeof offset);
        offset &= UINT64_MAX >> 8 * (sizeof offset - list.offset_size);
        events[made] = (struct trace_event){.offset = offset, .length = list.width, .count = 1};
        if (!finish_load(cursor, &events[made], list.file, list.stack))
            return made;
    }
    if (cursor->listed >= list.count) {
        cursor->listed = 0;
        cursor->at = record.bytes + record.size;
    }
    return made;
}

bool cursor_finish_event(struct cursor *cursor, struct trace_event *event, uint32_t file_id,
                         uint32_t stack_id)
{
    return finish_event(cursor, event, file_id, stack_id);
}

static bool take_sized(struct cursor *cursor, struct trace_event *event)
{
    struct sized_record record;
    if (!cursor_peek(cursor, &record))
        return false;
    if (record.tag == TRACE_TAG_CONTEXT)
        take_context(cursor, &record);
    if (record.tag == TRACE_TAG_DISK)
        memcpy(&cursor->disk_bytes, record.bytes, MIN(record.size, sizeof cursor->disk_bytes));
    if (record.tag == TRACE_TAG_JOURNAL) {
        cursor->unpacker = cursor->unpacker ?: unpacker_new();
        cursor->damaged |= !unpacker_take_journal(cursor->unpacker, &record);
    }
    if (record.tag == TRACE_TAG_LOAD_SOURCE)
        cursor->damaged |= !cursor->unpacker || !unpacker_take_source(cursor->unpacker, &record);
    bool made = (record.tag == TRACE_TAG_LOAD_RANGE && take_load_range(cursor, &record, event)) ||
                (record.tag == TRACE_TAG_ACT && take_act(cursor, &record, event));
    if (!cursor->damaged)
        cursor->at = record.bytes + record.size;
    return made;
}

size_t cursor_take_events(struct cursor *cursor, struct trace_event *events, size_t room)
{
    size_t count = 0, made;
    while (count < room && has_record(cursor)) {
        uint8_t tag = *cursor->at;
        if (tag & TRACE_TAG_READ)
            count += take_read(cursor, &events[count])
                         ? 1 + take_like_reads(cursor, &events[count + 1], room - count - 1)
                         : 0;
        else if (tag == TRACE_TAG_LOAD_RUN)
            count += take_load_run(cursor, &events[count]);
        else if (tag == TRACE_TAG_LOAD_LIST)
            count += take_load_list(cursor, &events[count], room - count);
        else if (tag == TRACE_TAG_PACKED_LOADS)
            count += cursor_take_packed_loads(cursor, &events[count], room - count);
        else if (tag == TRACE_TAG_JOURNAL &&
                 ((made = cursor_take_rest_of_journal(cursor, &events[count], room - count)) ||
                  cursor->damaged))
            count += made;
        else
            count += take_sized(cursor, &events[count]);
    }
    if (count < room && !cursor->segment->is_cut)
        count += cursor_take_rest_of_journal(cursor, &events[count], room - count);
    for (size_t i = 0; cursor->trace->buffers->len && i < count; i++)
        events[i].fills_buffer = fills_buffer(cursor->trace, cursor->image, &events[i]);
    return count;
}
