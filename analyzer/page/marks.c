#include "analyzer/page/parts.h"

enum {
    MOST_MARKS_FOR_A_RUN = 2048,
    FINEST_GRID_BITS = 12, /* finer than any screen */
    LARGEST_SHIFT = 63,
    RECENT_CELLS = 4096,
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Colours stay true: phases, structures and kinds are kept apart for as long as the grid
 * can grow. */
static uint64_t cell_of(const struct marks *marks, const struct mark *mark)
{
    uint64_t hash =
        mix(mix(0, mark->start_ns >> marks->time_shift), mark->low >> marks->offset_shift);
    if (marks->time_shift == LARGEST_SHIFT && marks->offset_shift == LARGEST_SHIFT)
        return hash;
    return mix(mix(hash, mark->phase), (uint64_t)mark->structure << 1 | (mark->flags & MARK_LOADS));
}

static void merge(struct mark *into, const struct mark *mark)
{
    into->start_ns = MIN(into->start_ns, mark->start_ns);
    into->end_ns = MAX(into->end_ns, mark->end_ns);
    into->low = MIN(into->low, mark->low);
    into->high = MAX(into->high, mark->high);
    into->count += mark->count;
    into->bytes += mark->bytes;
    into->duration_ns += mark->duration_ns;
    into->flags |= mark->flags | (into->object != mark->object ? MARK_OTHER_OBJECTS : 0) |
                   (into->structure != mark->structure ? MARK_OTHER_STRUCTURES : 0) |
                   (into->stack != mark->stack ? MARK_OTHER_STACKS : 0);
    /* Not the first to come, which depends on the number of cores. */
    into->object = MIN(into->object, mark->object);
    into->stack = MIN(into->stack, mark->stack);
}

static uint32_t number_of_cell(struct marks *marks, uint64_t cell)
{
    struct id_map_slot *recent = &marks->recent[cell & marks->recent_mask];
    if (!recent->number || recent->key != cell)
        *recent = (struct id_map_slot){cell, id_map_number(&marks->cells, cell) + 1};
    return recent->number - 1;
}

static void place(struct marks *marks, const struct mark *mark)
{
    uint32_t cell = marks->merging ? number_of_cell(marks, cell_of(marks, mark)) : UINT32_MAX;
    if (cell < marks->list->len)
        merge(&g_array_index(marks->list, struct mark, cell), mark);
    else
        g_array_append_vals(marks->list, mark, 1);
}

static unsigned bits_of(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* Makes the cells larger along the axis that has more of them. */
static void coarsen_grid(struct marks *marks)
{
    struct mark all = g_array_index(marks->list, struct mark, 0);
    for (guint i = 1; i < marks->list->len; i++)
        merge(&all, &g_array_index(marks->list, struct mark, i));
    unsigned time_bits = bits_of((all.end_ns - all.start_ns) >> marks->time_shift);
    unsigned offset_bits = bits_of((all.high - all.low) >> marks->offset_shift);

    if (!marks->merging) {
        marks->time_shift = MAX(time_bits, FINEST_GRID_BITS) - FINEST_GRID_BITS;
        marks->offset_shift = MAX(offset_bits, FINEST_GRID_BITS) - FINEST_GRID_BITS;
        marks->merging = true;
    } else if (!time_bits && !offset_bits) {
        marks->time_shift = marks->offset_shift = LARGEST_SHIFT;
    } else if (time_bits > offset_bits) {
        marks->time_shift = MIN(marks->time_shift + 1, LARGEST_SHIFT);
    } else {
        marks->offset_shift = MIN(marks->offset_shift + 1, LARGEST_SHIFT);
    }
}

static void add_mark(struct marks *marks, const struct mark *mark)
{
    place(marks, mark);
    while (marks->list->len > marks->limit) {
        coarsen_grid(marks);
        g_autoptr(GArray) finer = marks->list;
        marks->list = g_array_sized_new(FALSE, FALSE, sizeof(struct mark), finer->len);
        id_map_clear(&marks->cells);
        g_free(marks->recent);
        marks->recent_mask = MIN(1ULL << bits_of(marks->limit), RECENT_CELLS) - 1;
        marks->recent = g_new0(struct id_map_slot, marks->recent_mask + 1);
        for (guint i = 0; i < finer->len; i++)
            place(marks, &g_array_index(finer, struct mark, i));
    }
}

static void add_by_block(struct marks *marks, struct mark mark)
{
    struct layout_piece piece;
    struct layout_cursor at = layout_split(marks->layout, mark.low, mark.high - mark.low);
    for (bool first = true; layout_next(&at, &piece); first = false) {
        if (!first && (piece.structure != mark.structure || piece.object != mark.object)) {
            add_mark(marks, &mark);
            mark.low = piece.offset;
            mark.count = mark.bytes = mark.duration_ns = 0;
        }
        mark.high = piece.offset + piece.length;
        mark.structure = piece.structure;
        mark.object = piece.object;
    }
    add_mark(marks, &mark);
}

static void add_whole(struct marks *marks, struct mark mark)
{
    if (marks->layout) {
        struct layout_piece piece = layout_at(marks->layout, mark.low);
        mark.structure = piece.structure;
        mark.object = piece.object;
        if (mark.high - mark.low > piece.length)
            mark.flags |= MARK_OTHER_OBJECTS | MARK_OTHER_STRUCTURES;
    }
    add_mark(marks, &mark);
}

/* A run is drawn in parts where it has gaps, or crosses from one block into another. */
static uint32_t parts_of_run(const struct marks *marks, const struct trace_event *event)
{
    uint64_t extent = event_extent(event);
    if (event_is_contiguous(event) &&
        (!marks->layout || layout_at(marks->layout, event_lowest_offset(event)).length >= extent))
        return 1;
    return MIN(MIN(event->count, MOST_MARKS_FOR_A_RUN), (extent >> marks->offset_shift) + 1);
}

static void add_run(struct marks *marks, struct mark mark, const struct trace_event *event)
{
    uint64_t parts = parts_of_run(marks, event), lowest = event_lowest_offset(event);
    for (uint64_t part = 1, first = 0; part <= parts; part++, first += mark.count) {
        mark.count = part * event->count / parts - first;
        mark.low = lowest + first * event_step(event);
        mark.high = mark.low + (mark.count - 1) * event_step(event) + event->length;
        mark.bytes = mark.count * event->length;
        add_whole(marks, mark);
    }
}

void marks_add(struct marks *marks, const struct trace_event *event)
{
    static const uint32_t KIND_FLAGS[EVENT_KIND_COUNT] = {
        [EVENT_LOAD] = MARK_LOADS, [EVENT_REQUEST] = MARK_REQUESTS};
    struct mark mark = {event->time_ns - MIN(event->duration_ns, event->time_ns),
                        event->time_ns,
                        event->offset,
                        event->offset + event->length,
                        .count = MIN(event_accesses(event), 1),
                        .bytes = event->length,
                        .duration_ns = event->duration_ns,
                        .phase = event->phase,
                        .stack = event->stack,
                        .flags = KIND_FLAGS[event->kind] | (event->estimated ? MARK_ESTIMATED : 0),
                        .stored_in = event->stored_in};
    marks->out_of_order |= event->stored_in < marks->stored_in;
    marks->stored_in = event->stored_in;
    if (event->count > 1)
        add_run(marks, mark, event);
    else if (marks->layout)
        add_by_block(marks, mark);
    else
        add_mark(marks, &mark);
}
