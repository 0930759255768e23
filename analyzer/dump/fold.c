#include "analyzer/dump/lines.h"

enum {
    LOOKAHEAD = 512,       /* events searched for a run's partners */
    SHORTEST_TO_JOIN = 16, /* loads in a run that is worth the search */
    MOST_STEPS_APART = 4,  /* between the starts of partners */
};

struct folder {
    struct line_taker taker;
    bool stopped;
    GArray *queue; /* events not yet emitted; a count of 0 means done */
};

/* A run in rising order. */
struct strand {
    uint64_t offset, length, count;
};

static inline void emit(struct folder *folder, const struct trace_event *event, struct line line)
{
    folder->stopped = folder->stopped || !folder->taker.emit(folder->taker.context, event, line);
}

static void emit_each(struct folder *folder, const struct trace_event *event, struct strand strand,
                      uint64_t step)
{
    for (uint64_t i = 0; i < strand.count && !folder->stopped; i++)
        emit(folder, event,
             (struct line){strand.offset + i * step, strand.length, 1, strand.length});
}

static inline void emit_alone(struct folder *folder, const struct trace_event *event)
{
    if (event_is_contiguous(event))
        emit(folder, event,
             (struct line){event_lowest_offset(event), event_extent(event), event_accesses(event),
                           event_bytes(event)});
    else
        emit_each(folder, event, (struct strand){event->offset, event->length, event->count},
                  (uint64_t)(int64_t)event->stride);
}

static inline bool may_join(const struct trace_event *event)
{
    return event->count >= SHORTEST_TO_JOIN && !event_is_contiguous(event);
}

static bool are_partners(const struct folder *folder, const struct trace_event *a,
                         const struct trace_event *b)
{
    uint64_t first = event_lowest_offset(a), second = event_lowest_offset(b);
    return a->stride == b->stride && may_join(b) && a->file == b->file && a->tid == b->tid &&
           a->process == b->process && a->phase == b->phase &&
           MAX(first, second) - MIN(first, second) <= MOST_STEPS_APART * event_step(a) &&
           (a->stack == b->stack || !folder->taker.stacks_are_alike ||
            folder->taker.stacks_are_alike(folder->taker.context, a->stack, b->stack));
}

/* The part of a run from `base` on. */
static struct strand strand_from(const struct trace_event *event, uint64_t base)
{
    uint64_t lowest = event_lowest_offset(event), step = event_step(event);
    uint64_t skipped = (base - lowest + step - 1) / step;
    return (struct strand){lowest + skipped * step, event->length, event->count - skipped};
}

/* Finds the line that the runs' shared rounds make from `base`; false if those leave gaps. */
static bool join_rounds(struct trace_event *const *runs, size_t count, uint64_t base,
                        struct line *line)
{
    g_autofree struct strand *strands = g_new(struct strand, count);
    for (size_t i = 0; i < count; i++)
        strands[i] = strand_from(runs[i], base);
    qsort(strands, count, sizeof *strands, compare_by_start);

    uint64_t end = base, rounds = UINT64_MAX, round_bytes = 0, step = event_step(runs[0]);
    for (size_t i = 0; i < count; i++) {
        if (strands[i].offset > end)
            return false;
        end = MAX(end, strands[i].offset + strands[i].length);
        rounds = MIN(rounds, strands[i].count);
        round_bytes += strands[i].length;
    }
    *line =
        (struct line){base, end - base + (rounds - 1) * step, rounds * count, rounds * round_bytes};
    return end - base >= step;
}

/* Emits the event, with those after it up to `end` that it joins, and marks those as done. */
static void emit_joined(struct folder *folder, struct trace_event *event,
                        const struct trace_event *end)
{
    struct trace_event *runs[LOOKAHEAD] = {event};
    size_t count = 1;
    uint64_t base = event_lowest_offset(event), step = event_step(event);
    for (struct trace_event *other = event + 1; other < end && other < event + LOOKAHEAD; other++) {
        if (are_partners(folder, event, other)) {
            runs[count++] = other;
            base = MAX(base, event_lowest_offset(other));
        }
    }
    struct line line;
    if (!join_rounds(runs, count, base, &line)) {
        emit_alone(folder, event);
        return;
    }
    emit(folder, event, line);
    uint64_t rounds = line.count / count;
    for (size_t i = 0; i < count; i++) {
        struct strand joined = strand_from(runs[i], base);
        struct strand head = {event_lowest_offset(runs[i]), joined.length,
                              runs[i]->count - joined.count};
        struct strand tail = {joined.offset + rounds * step, joined.length, joined.count - rounds};
        emit_each(folder, event, head, step);
        emit_each(folder, event, tail, step);
        runs[i]->count = 0;
    }
}

/* Emits from the queue while a whole look-ahead remains, or all of it at the end. */
static void drain(struct folder *folder, bool is_end)
{
    struct trace_event *first = (void *)folder->queue->data, *event = first;
    if (!folder->queue->len)
        return;
    for (struct trace_event *end = first + folder->queue->len; event < end; event++) {
        if (may_join(event) && !is_end && end - event < LOOKAHEAD)
            break;
        if (may_join(event))
            emit_joined(folder, event, end);
        else if (event->count)
            emit_alone(folder, event);
    }
    g_array_remove_range(folder->queue, 0, event - first);
}

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    struct folder *folder = state;
    size_t done = 0;
    for (; !folder->queue->len && done < count && !may_join(&events[done]); done++)
        emit_alone(folder, &events[done]);
    g_array_append_vals(folder->queue, events + done, count - done);
    drain(folder, false);
    return !folder->stopped;
}

bool fold_events(const struct trace_selection *selection, unsigned kinds, struct line_taker taker,
                 GError **error)
{
    g_autoptr(GArray) queue = array_of(struct trace_event);
    struct folder folder = {.taker = taker, .queue = queue};
    struct sink sink = {selection, .kinds = kinds, .order = EVENTS_BY_TIME, .state = &folder,
                        .add = add_events};
    bool scanned = scan_for(sink, "Writing events", error);
    drain(&folder, true);
    return scanned;
}
