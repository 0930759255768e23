/* The part of the cursor that makes events of unpacked loads. */
#include "analyzer/trace/unpacker.h"

/* Makes events of a source's loads from `next` on, and returns their end. */
G_GNUC_NO_INLINE static struct trace_event *spread_loads(struct unpacker *unpacker, uint32_t next,
                                                         const struct trace_event *restrict model,
                                                         struct trace_event *event,
                                                         const struct trace_event *end)
{
    do {
        const struct unpacked_load *load = &unpacker->loads[next];
        memcpy(event, model, sizeof *model);
        event->offset = load->offset;
        event->stride = load->shape.stride;
        event->count = load->shape.count;
        next = load->next;
    } while (++event < end && next);
    unpacker->next = next;
    return event;
}

static size_t take_unpacked(struct cursor *cursor, struct trace_event *events, size_t room)
{
    struct unpacker *unpacker = cursor->unpacker;
    struct trace_event *event = events,
                       *end = events + MIN(room, unpacker->count - unpacker->taken);
    while (event < end) {
        uint32_t next = unpacker->next ?: unpacker->firsts[unpacker->firsts_taken++];
        const struct trace_load_source *source = &g_array_index(
            unpacker->sources, struct trace_load_source, unpacker->loads[next].source);
        struct trace_event model = {.length = source->width, .kind = EVENT_LOAD};
        if (!cursor_finish_event(cursor, &model, source->file, source->stack))
            break;
        event = spread_loads(unpacker, next, &model, event, end);
    }
    unpacker->taken += event - events;
    return event - events;
}

size_t cursor_take_packed_loads(struct cursor *cursor, struct trace_event *events, size_t room)
{
    struct unpacker *unpacker = cursor->unpacker;
    struct sized_record record;
    uint32_t elapsed_ns;
    if (!cursor_peek(cursor, &record) || record.size < sizeof elapsed_ns || !unpacker)
        return cursor_stop_at_damage(cursor);
    if (unpacker->taken == unpacker->count) {
        if (!unpacker_take_packed(unpacker, record.bytes + sizeof elapsed_ns,
                                  record.size - sizeof elapsed_ns))
            return cursor_stop_at_damage(cursor);
        memcpy(&elapsed_ns, record.bytes, sizeof elapsed_ns);
        cursor->last.time_ns += elapsed_ns;
    }
    size_t made = take_unpacked(cursor, events, room);
    if (unpacker->taken == unpacker->count && !cursor->damaged)
        cursor->at = record.bytes + record.size;
    return made;
}

size_t cursor_take_rest_of_journal(struct cursor *cursor, struct trace_event *events, size_t room)
{
    struct unpacker *unpacker = cursor->unpacker;
    if (!unpacker || cursor->damaged)
        return 0;
    if (unpacker->taken == unpacker->count)
        unpacker_finish_journal(unpacker);
    struct trace_context context = cursor->context;
    uint64_t time_ns = cursor->last.time_ns;
    cursor->context = unpacker->journal.context;
    cursor->last.time_ns = MAX(time_ns, cursor->context.time_ns);
    cursor->context_resolved = false;
    size_t made = take_unpacked(cursor, events, room);
    cursor->context = context;
    cursor->last.time_ns = time_ns;
    cursor->context_resolved = false;
    return made;
}
