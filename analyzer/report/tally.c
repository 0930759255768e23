/* Adds events to one core's sums, and hands their ranges to the coverage. */
#include "analyzer/report/tally.h"

enum {
    PREFETCH_DISTANCE = 8
};

/* A kind with no role touches no bytes: it counts in its row's sums, and nowhere else. */
static const uint8_t ROLES[EVENT_KIND_COUNT] = {
    [EVENT_READ] = RANGE_COVERS | RANGE_IS_READ,
    [EVENT_LOAD] = RANGE_COVERS,
};

struct tally_part *tally_part_new(struct tally *tally)
{
    struct tally_part *part = g_new0(struct tally_part, 1);
    part->tally = tally;
    part->files = g_new0(struct file_sums, tally->report->trace->files->len);
    part->inlet = coverage_inlet_open(tally->coverage);
    bins_init(&part->bins, &tally->rows);
    return part;
}

void tally_part_free(struct tally_part *part)
{
    for (uint32_t i = 0; i < part->tally->report->trace->files->len; i++)
        g_free(part->files[i].more);
    coverage_inlet_close(&part->inlet);
    bins_clear(&part->bins);
    g_free(part->files);
    g_free(part);
}

void *tally_split(void *state)
{
    return tally_part_new(((struct tally_part *)state)->tally);
}

static size_t more_count(const struct file_plan *plan)
{
    return first_strip_sum(plan) + (plan->strip ? plan->strip->cell_count : 0);
}

static inline uint64_t *more_sums(struct tally_part *part, uint32_t file)
{
    if (!part->files[file].more)
        part->files[file].more = g_new0(uint64_t, more_count(&part->tally->files[file]));
    return part->files[file].more;
}

void tally_merge(void *state, void *other)
{
    struct tally_part *sum = state, *part = other;
    g_array_append_vals(sum->bins.all, part->bins.all->data, part->bins.all->len);
    for (uint32_t file = 0; file < sum->tally->report->trace->files->len; file++) {
        counts_add(&sum->files[file].counts, &part->files[file].counts);
        size_t count = part->files[file].more ? more_count(&sum->tally->files[file]) : 0;
        for (size_t i = 0; i < count; i++)
            more_sums(sum, file)[i] += part->files[file].more[i];
    }
    for (unsigned i = 0; i < SIZE_BUCKETS; i++) {
        sum->sizes[i].reads += part->sizes[i].reads;
        sum->sizes[i].bytes += part->sizes[i].bytes;
    }
    tally_part_free(part);
}

/*
 * Takes the accesses that end within `room` bytes. If the first does not, it takes that one, with
 * its repeats, and sets *straddles.
 */
static inline struct accesses take_within(struct accesses *rest, uint64_t room, bool *straddles)
{
    struct accesses taken = *rest;
    *straddles = rest->length > room;
    if (rest->step && rest->count > 1)
        taken.count = *straddles ? 1 : MIN(rest->count - 1, (room - rest->length) / rest->step) + 1;
    rest->offset += (uint64_t)taken.count * rest->step;
    rest->count -= taken.count;
    return taken;
}

static inline void touch_strip(const struct file_plan *plan, uint64_t *touched,
                               struct accesses rest)
{
    uint64_t size = plan->strip->cell_size;
    while (rest.count && rest.offset < plan->strip->size) {
        /* A division would cost as much as all else that is done for an event. */
        uint64_t cell = (unsigned __int128)rest.offset * plan->cells_per_byte >> 64;
        cell += rest.offset - cell * size >= size;
        bool straddles;
        uint64_t room = size - (rest.offset - cell * size);
        struct accesses taken = take_within(&rest, room, &straddles);
        for (; taken.length > room; taken.length -= room, room = size)
            touched[cell++] += room * taken.count;
        touched[cell] += taken.length * taken.count;
    }
}

/* `piece` is NULL without a layout; `are_new` is false for the rest of accesses that it cuts. */
__attribute__((always_inline)) static inline uint32_t
add_sums(struct tally_part *part, const struct trace_event *event, struct accesses accesses,
         const struct layout_piece *piece, bool are_new)
{
    const struct file_plan *plan = &part->tally->files[event->file];
    const uint32_t *names = piece ? plan->names : NULL;
    struct bin *bin = bins_find(&part->bins, event, names ? names[piece->object] : 0,
                                names ? names[piece->structure] : 0);
    struct portion portion = {event, are_new ? accesses.count : 0, accesses.length * accesses.count,
                              piece ? piece->kind : LAYOUT_UNATTRIBUTED};
    counts_add_portion(&bin->counts, portion);
    counts_add_portion(&part->files[event->file].counts, portion);
    if (piece)
        bin->counts.has_layout = true;
    if (piece && plan->chunks)
        chunk_tally_add(plan->chunks, more_sums(part, event->file), &part->inlet, event, piece,
                        accesses);
    return bin->tag;
}

__attribute__((always_inline)) static inline void add_ranges(struct tally_part *part,
                                                             const struct trace_event *event,
                                                             struct accesses accesses, uint32_t tag,
                                                             unsigned roles)
{
    const struct file_plan *plan = &part->tally->files[event->file];
    coverage_add(&part->inlet, &plan->all, accesses, tag, roles);
    if (plan->covered && !event->fills_buffer)
        coverage_add_any(&part->inlet, plan->covered, accesses, tag + 1, roles & RANGE_COVERS);
    if (plan->loaded && event->kind == EVENT_LOAD)
        coverage_add_any(&part->inlet, plan->loaded, accesses, NO_TAG, roles);
}

/* Neighbouring pieces of one bin are kept as one range. */
static void add_straddling(struct tally_part *part, const struct trace_event *event,
                           struct accesses whole)
{
    const struct layout *layout = part->tally->files[event->file].layout;
    struct layout_cursor cursor = layout_split(layout, whole.offset, whole.length);
    uint32_t first_tag = NO_TAG, last_tag = NO_TAG;
    struct accesses range = {whole.offset, 0, 0, 1};
    for (struct layout_piece piece; layout_next(&cursor, &piece); part->steps++) {
        struct accesses cut = {piece.offset, piece.length, 0, whole.count};
        uint32_t tag = add_sums(part, event, cut, &piece, first_tag == NO_TAG);
        if (first_tag == NO_TAG) {
            first_tag = tag;
        } else if (tag != last_tag) {
            add_ranges(part, event, range, last_tag, RANGE_COVERS);
            range = (struct accesses){piece.offset, 0, 0, 1};
        }
        range.length += piece.length;
        last_tag = tag;
    }
    unsigned roles = ROLES[event->kind];
    if (range.offset != whole.offset) {
        add_ranges(part, event, range, last_tag, RANGE_COVERS);
        roles &= ~RANGE_COVERS;
    }
    if (roles)
        add_ranges(part, event, (struct accesses){whole.offset, whole.length, 0, 1}, first_tag,
                   roles);
}

static void add_by_layout(struct tally_part *part, const struct trace_event *event,
                          struct accesses rest)
{
    const struct layout *layout = part->tally->files[event->file].layout;
    for (; rest.count; part->steps++) {
        bool straddles;
        struct layout_piece piece = layout_at(layout, rest.offset);
        struct accesses taken = take_within(&rest, piece.length, &straddles);
        if (straddles)
            add_straddling(part, event, taken);
        else
            add_ranges(part, event, taken, add_sums(part, event, taken, &piece, true),
                       ROLES[event->kind]);
    }
}

/* A program that still runs may have lengthened a run of loads since its trace was opened. */
static bool clip_to_reach(struct accesses *accesses, uint64_t reach)
{
    bool straddles = accesses->offset > reach;
    if (!straddles)
        *accesses = take_within(accesses, reach - accesses->offset, &straddles);
    return !straddles;
}

static inline void add_event(struct tally_part *part, const struct trace_event *event)
{
    const struct file_plan *plan = &part->tally->files[event->file];
    struct accesses accesses = {event_lowest_offset(event), event->length, event_step(event),
                                event->count};
    unsigned roles = ROLES[event->kind];
    if (!plan->all.file) { /* a runtime file */
        counts_add_portion(&part->files[event->file].counts,
                           (struct portion){event, event->count, event_bytes(event), 0});
        return;
    }
    if (G_UNLIKELY(accesses.offset + event_extent(event) > plan->all.file->reach) &&
        !clip_to_reach(&accesses, plan->all.file->reach))
        return;
    if (roles & RANGE_IS_READ) {
        struct size_bucket *size =
            &part->sizes[event->length ? 64 - __builtin_clzll(event->length) : 0];
        size->reads++;
        size->bytes += event->length;
    }
    if (plan->strip && roles && !event->fills_buffer)
        touch_strip(plan, more_sums(part, event->file) + first_strip_sum(plan), accesses);
    if (plan->layout && roles) {
        add_by_layout(part, event, accesses);
        return;
    }
    uint32_t tag = add_sums(part, event, accesses, NULL, true);
    if (roles)
        add_ranges(part, event, accesses, tag, roles);
}

/* Scattered accesses miss the processor's cache in a large layout, unless it is told ahead. */
static inline void prefetch_block(struct tally_part *part, const struct trace_event *event)
{
    const struct file_plan *plan = &part->tally->files[event->file];
    if (plan->chunks)
        chunk_tally_prefetch(plan->chunks, more_sums(part, event->file), event->offset);
}

bool tally_add(void *state, const struct trace_event *events, size_t count)
{
    struct tally_part *part = state;
    struct tally *tally = part->tally;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            prefetch_block(part, &events[i + PREFETCH_DISTANCE]);
        add_event(part, &events[i]);
    }
    if (part->steps)
        tally->steps += part->steps;
    part->steps = 0;
    return tally->steps <= tally->step_limit;
}
