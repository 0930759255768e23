/* Adds events to one core's sums, and hands their ranges to the coverage. */
#include "analyzer/report/tally.h"

enum {
    LONGEST_STREAK = 256
};

/* A kind with no role touches no bytes: it counts in its row's sums, and nowhere else. */
static const uint8_t ROLES[EVENT_KIND_COUNT] = {
    [EVENT_READ] = RANGE_COVERS | RANGE_IS_READ,
    [EVENT_LOAD] = RANGE_COVERS,
    [EVENT_REQUEST] = RANGE_COVERS,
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
    free_all(part->files, part);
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
    struct accesses taken = {rest->offset, rest->length, rest->step, rest->count};
    *straddles = rest->length > room;
    if (rest->step && rest->count > 1)
        taken.count = *straddles ? 1 : MIN(rest->count - 1, (room - rest->length) / rest->step) + 1;
    rest->offset += (uint64_t)taken.count * rest->step;
    rest->count -= taken.count;
    return taken;
}

static void touch_strip(const struct file_plan *plan, uint64_t *touched, const struct accesses *all,
                        size_t count)
{
    const uint64_t size = plan->strip->cell_size, cells_per_byte = plan->cells_per_byte;
    for (size_t i = 0; i < count; i++) {
        for (struct accesses rest = all[i]; rest.count && rest.length;) {
            /* A division would cost as much as all else that is done for an event. */
            uint64_t cell = (unsigned __int128)rest.offset * cells_per_byte >> 64;
            cell += rest.offset - cell * size >= size;
            uint64_t room = size - (rest.offset - cell * size);
            if (rest.count == 1 && rest.length <= room) {
                touched[cell] += rest.length;
                break;
            }
            struct accesses taken = take_within(&rest, room, &(bool){false});
            for (; taken.length > room; taken.length -= room, room = size)
                touched[cell++] += room * taken.count;
            touched[cell] += taken.length * taken.count;
        }
    }
}

/* `are_new` is false for the rest of accesses that a boundary cuts. Returns the bin's tag. */
__attribute__((always_inline)) static inline uint32_t
add_piece(struct tally_part *part, const struct trace_event *event, const struct accesses *accesses,
          const struct layout_piece *piece, bool are_new)
{
    const struct file_plan *plan = &part->tally->files[event->file];
    const uint32_t *names = plan->names;
    struct bin *bin = bins_find(&part->bins, event, names ? names[piece->object] : 0,
                                names ? names[piece->structure] : 0);
    struct portion portion = {event, are_new ? accesses->count : 0,
                              accesses->length * accesses->count, piece->kind};
    counts_add_portion(&bin->counts, portion);
    counts_add_portion(&part->files[event->file].counts, portion);
    bin->counts.has_layout = true;
    if (plan->chunks && portion.bytes)
        chunk_tally_add(plan->chunks, part->files[event->file].more, &part->inlet, event, piece,
                        accesses);
    return bin->tag;
}

__attribute__((always_inline)) static inline void
add_ranges(struct tally_part *part, const struct trace_event *event, const struct accesses *all,
           size_t count, uint32_t tag, unsigned roles)
{
    const struct file_plan *plan = &part->tally->files[event->file];
    coverage_add(&part->inlet, &plan->all, all, count, tag, roles);
    if (plan->covered && !event->fills_buffer)
        coverage_add(&part->inlet, plan->covered, all, count, tag + 1, roles & RANGE_COVERS);
    if (plan->loaded && event->kind == EVENT_LOAD)
        coverage_add(&part->inlet, plan->loaded, all, count, NO_TAG, roles);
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
        uint32_t tag = add_piece(part, event, &cut, &piece, first_tag == NO_TAG);
        if (first_tag == NO_TAG) {
            first_tag = tag;
        } else if (tag != last_tag) {
            add_ranges(part, event, &range, 1, last_tag, RANGE_COVERS);
            range = (struct accesses){piece.offset, 0, 0, 1};
        }
        range.length += piece.length;
        last_tag = tag;
    }
    unsigned roles = ROLES[event->kind];
    if (range.offset != whole.offset) {
        add_ranges(part, event, &range, 1, last_tag, RANGE_COVERS);
        roles &= ~RANGE_COVERS;
    }
    if (roles)
        add_ranges(part, event, &(struct accesses){whole.offset, whole.length, 0, 1}, 1, first_tag,
                   roles);
}

/* The steps are the pieces after each event's first. */
static void add_by_layout(struct tally_part *part, const struct trace_event *events,
                          struct accesses *all, size_t count)
{
    const struct file_plan *plan = &part->tally->files[events->file];
    if (plan->chunks)
        chunk_tally_prefetch(plan->chunks, more_sums(part, events->file), all, count);
    for (size_t i = 0; i < count; i++) {
        /* In place, since a copy of what was just stored stalls the processor. */
        for (struct accesses *rest = &all[i]; rest->count; part->steps += rest->count > 0) {
            bool straddles;
            struct layout_piece piece = layout_at(plan->layout, rest->offset);
            struct accesses taken = take_within(rest, piece.length, &straddles);
            if (straddles)
                add_straddling(part, &events[i], taken);
            else
                add_ranges(part, &events[i], &taken, 1,
                           add_piece(part, &events[i], &taken, &piece, true), ROLES[events->kind]);
        }
    }
}

static void add_sizes(struct size_bucket *sizes, const struct accesses *reads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t length = reads[i].length;
        struct size_bucket *size = &sizes[length ? 64 - __builtin_clzll(length) : 0];
        size->reads++;
        size->bytes += length;
    }
}

static void add_streak(struct tally_part *part, const struct trace_event *events,
                       struct accesses *all, size_t count)
{
    const struct file_plan *plan = &part->tally->files[events->file];
    bool is_runtime = part->tally->report->selection->files[events->file] == PATH_RUNTIME;
    bool lacks_content = events->kind == EVENT_REQUEST && !events->has_content;
    unsigned roles = !plan->all.file || lacks_content ? 0 : ROLES[events->kind];
    if (roles & RANGE_IS_READ)
        add_sizes(part->sizes, all, count);
    if (roles && plan->strip && !events->fills_buffer)
        touch_strip(plan, more_sums(part, events->file) + first_strip_sum(plan), all, count);
    if (plan->layout && events->kind == EVENT_FAULT) {
        for (size_t i = 0; i < count; i++) {
            struct layout_piece piece = layout_at(plan->layout, events[i].offset);
            add_piece(part, &events[i], &all[i], &piece, true);
        }
        return;
    }
    if (roles && plan->layout) {
        add_by_layout(part, events, all, count);
        return;
    }
    struct report_counts sums = {0};
    for (size_t i = 0; i < count; i++)
        counts_add_portion(&sums,
                           (struct portion){&events[i], all[i].count, all[i].length * all[i].count,
                                            LAYOUT_UNATTRIBUTED});
    counts_add(&part->files[events->file].counts, &sums);
    if (is_runtime)
        return;
    /* A lookup is of the file as a whole. */
    uint32_t name = plan->names ? plan->names[LAYOUT_NO_OBJECT] : 0;
    struct bin *bin = bins_find(&part->bins, events, name, name);
    counts_add(&bin->counts, &sums);
    if (roles)
        add_ranges(part, events, all, count, bin->tag, roles);
}

/* In everything from their files on. */
static inline bool are_alike(const struct trace_event *a, const struct trace_event *b)
{
    _Static_assert(offsetof(struct trace_event, fills_buffer) + 1 == sizeof *a, "no padding");
    size_t start = offsetof(struct trace_event, file);
    return memcmp((const char *)a + start, (const char *)b + start, sizeof *a - start) == 0;
}

/* A program that still runs may have lengthened a run of loads since its trace was opened. */
static struct accesses within_reach(const struct trace_event *event, uint64_t reach)
{
    struct accesses all = {event_lowest_offset(event), event->length, event_step(event),
                           event->count};
    if (all.offset > reach || all.length > reach - all.offset)
        return (struct accesses){0, 0, 0, 1};
    return event_extent(event) <= reach - all.offset
               ? all
               : take_within(&all, reach - all.offset, &(bool){false});
}

/* Takes the first events that differ only in their ranges, and returns how many they are. */
static size_t find_streak(const struct trace *trace, const struct trace_event *events, size_t count,
                          struct accesses *restrict all)
{
    const uint64_t reach =
        event_is_of(events, KINDS_OF_ACCESS) ? trace_file(trace, events->file)->reach : UINT64_MAX;
    size_t i = 0;
    count = events->kind == EVENT_REQUEST ? 1 : count; /* not all have content */
    for (; i < count && are_alike(&events[i], events); i++) {
        if (events[i].count == 1 && events[i].offset + events[i].length <= reach)
            all[i] = (struct accesses){events[i].offset, events[i].length, 0, 1};
        else
            all[i] = within_reach(&events[i], reach);
    }
    return i;
}

bool tally_add(void *state, const struct trace_event *events, size_t count)
{
    struct tally_part *part = state;
    struct tally *tally = part->tally;
    struct accesses all[LONGEST_STREAK];
    for (size_t length; count > 0; events += length, count -= length) {
        length = find_streak(tally->report->trace, events, MIN(count, LONGEST_STREAK), all);
        add_streak(part, events, all, length);
    }
    if (part->steps)
        tally->steps += part->steps;
    part->steps = 0;
    return tally->steps <= tally->step_limit;
}
