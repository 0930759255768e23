#include "analyzer/report/tally.h"

enum {
    PREFETCH_DISTANCE = 8
};

/* What is left of an event, in rising order. */
struct rest {
    uint64_t offset, length;
    uint32_t step, count;
};

static struct rest rest_of(const struct trace_event *event)
{
    return (struct rest){event_lowest_offset(event), event->length, event_step(event),
                         event->count};
}

/*
 * Takes the accesses that end within `room` bytes. If the first does not, it takes that one, with
 * its repeats, and sets *straddles.
 */
static struct rest take_within(struct rest *rest, uint64_t room, bool *straddles)
{
    struct rest part = *rest;
    *straddles = rest->length > room;
    if (rest->step && rest->count > 1)
        part.count = *straddles ? 1 : MIN(rest->count - 1, (room - rest->length) / rest->step) + 1;
    rest->offset += (uint64_t)part.count * rest->step;
    rest->count -= part.count;
    return part;
}

static void touch_strip(struct coverage_strip *strip, const struct trace_event *event)
{
    uint64_t size = strip->cell_size;
    for (struct rest rest = rest_of(event); rest.count && rest.offset < strip->size;) {
        bool straddles;
        uint64_t cell = rest.offset / size, room = size - rest.offset % size;
        struct rest part = take_within(&rest, room, &straddles);
        for (; part.length && cell < strip->cell_count; cell++, room = size) {
            strip->touched_bytes[cell] += MIN(part.length, room) * part.count;
            part.length -= MIN(part.length, room);
        }
    }
}

/* Among very many files, a look-up for each event would miss the processor's cache. */
static inline uint32_t find_row(struct tally *tally, struct file_tally *file,
                                const struct trace_event *event, const struct layout_piece *piece)
{
    if (!tally->rows_follow_phase || !file->last_row || file->last_phase != event->phase) {
        file->last_phase = event->phase;
        file->last_row = row_finder_find(&tally->finder, event, &file->layout, piece) + 1;
    }
    return file->last_row - 1;
}

static inline void attribute(struct file_tally *file, struct report_counts *counts,
                             const struct trace_event *event, struct rest part,
                             const struct layout_piece *piece)
{
    uint64_t bytes = part.length * part.count;
    counts->has_layout = true;
    counts->kind_bytes[piece->kind] += bytes;
    file->kind_bytes[piece->kind] += bytes;
    if (file->chunks)
        chunk_tally_add(file->chunks, event, piece, part.length, part.step, part.count);
}

struct late_attribution {
    struct repeat_listener listener; /* first, so that it stands for the whole */
    struct report *report;
    struct file_tally *file;
};

static void attribute_read(struct repeat_listener *listener, const struct access *read)
{
    const struct late_attribution *late = (struct late_attribution *)listener;
    if (access_kind(read) != ACCESS_READ)
        return;
    struct report_counts *counts = &report_row(late->report, access_row(read))->counts;
    struct trace_event event = {.kind = EVENT_READ, .offset = read->offset, .length = read->length};
    struct layout_cursor at = layout_split(late->file->layout.layout, read->offset, read->length);
    counts->has_layout = true;
    for (struct layout_piece piece; layout_next(&at, &piece);)
        attribute(late->file, counts, &event, (struct rest){piece.offset, piece.length, 0, 1},
                  &piece);
}

void tally_put_off_attribution(struct tally *tally, struct file_tally *file)
{
    struct late_attribution *late = g_new(struct late_attribution, 1);
    *late = (struct late_attribution){{attribute_read}, tally->report, file};
    file->accesses.listener = &late->listener;
}

void tally_catch_up(struct file_tally *file)
{
    for (size_t i = 0; file->accesses.listener && i < file->accesses.count; i++)
        attribute_read(file->accesses.listener, &file->accesses.items[i]);
}

static bool is_put_off(const struct file_tally *file, const struct trace_event *event)
{
    return file->accesses.listener && event->kind == EVENT_READ && event->length <= UINT32_MAX;
}

/* `counted` is false for the parts of an access after its first. Returns the row. */
static inline uint32_t count_part(struct tally *tally, const struct trace_event *event,
                                  struct rest part, const struct layout_piece *piece, bool counted)
{
    struct file_tally *file = &tally->files[event->file];
    uint32_t row = find_row(tally, file, event, piece);
    struct report_counts *counts = &report_row(tally->report, row)->counts;
    counts_add(counts, event->kind, counted ? part.count : 0, part.length * part.count);
    if (piece)
        attribute(file, counts, event, part, piece);
    return row;
}

static inline void add_whole(struct tally *tally, const struct trace_event *event, struct rest part,
                             const struct layout_piece *piece)
{
    struct accesses *accesses = &tally->files[event->file].accesses;
    uint32_t row = count_part(tally, event, part, piece, true);
    if (event->kind == EVENT_READ)
        accesses_add_read(accesses, part.offset, part.length, row, ACCESS_READ);
    else
        accesses_add_loads(accesses, part.offset, part.length, part.step, part.count, row);
}

static void keep_stretch(struct accesses *accesses, const struct trace_event *event, uint32_t row,
                         uint64_t start, uint64_t end)
{
    if (event->kind == EVENT_READ)
        accesses_add_read(accesses, start, end - start, row, ACCESS_READ_PART);
    else
        accesses_add_loads(accesses, start, end - start, 0, 1, row);
}

/* Neighbouring pieces of one row are kept as one stretch. */
static void add_straddling(struct tally *tally, const struct trace_event *event, struct rest part)
{
    struct file_tally *file = &tally->files[event->file];
    struct layout_cursor cursor = layout_split(file->layout.layout, part.offset, part.length);
    uint32_t first_row = TRACE_NONE, last_row = TRACE_NONE;
    uint64_t start = part.offset;
    for (struct layout_piece piece; layout_next(&cursor, &piece);) {
        struct rest cut = {piece.offset, piece.length, 0, part.count};
        uint32_t row = count_part(tally, event, cut, &piece, first_row == TRACE_NONE);
        if (first_row == TRACE_NONE) {
            first_row = row;
        } else if (row != last_row) {
            keep_stretch(&file->accesses, event, last_row, start, piece.offset);
            start = piece.offset;
        }
        last_row = row;
    }
    bool is_whole_read = event->kind == EVENT_READ && start == part.offset;
    if (!is_whole_read)
        keep_stretch(&file->accesses, event, last_row, start, part.offset + part.length);
    if (event->kind == EVENT_READ)
        accesses_add_read(&file->accesses, part.offset, part.length, first_row,
                          is_whole_read ? ACCESS_READ : ACCESS_READ_NAME);
}

static void add_by_layout(struct tally *tally, const struct trace_event *event)
{
    const struct layout *layout = tally->files[event->file].layout.layout;
    for (struct rest rest = rest_of(event); rest.count;) {
        bool straddles;
        struct layout_piece piece = layout_at(layout, rest.offset);
        struct rest part = take_within(&rest, piece.length, &straddles);
        if (straddles)
            add_straddling(tally, event, part);
        else
            add_whole(tally, event, part, &piece);
    }
}

static void add_event(struct tally *tally, const struct trace_event *event)
{
    struct report *report = tally->report;
    struct file_tally *file = &tally->files[event->file];
    file->counts.count[event->kind] += event->count;
    file->counts.bytes[event->kind] += event_bytes(event);
    if (report->selection->files[event->file] == PATH_RUNTIME)
        return;

    if (event->kind == EVENT_READ) {
        unsigned bucket = event->length ? 64 - __builtin_clzll(event->length) : 0;
        report->sizes[bucket].reads++;
        report->sizes[bucket].bytes += event->length;
    }
    if (file->strip)
        touch_strip(file->strip, event);
    if (file->layout.layout && !is_put_off(file, event))
        add_by_layout(tally, event);
    else
        add_whole(tally, event, rest_of(event), NULL);
}

/* Scattered accesses miss the processor's cache in a large layout, unless it is told ahead. */
static void prefetch_block(const struct tally *tally, const struct trace_event *event)
{
    const struct file_tally *file = &tally->files[event->file];
    if (file->chunks && !is_put_off(file, event))
        chunk_tally_prefetch(file->chunks, event->offset);
}

void tally_events(struct tally *tally, const struct trace_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            prefetch_block(tally, &events[i + PREFETCH_DISTANCE]);
        add_event(tally, &events[i]);
    }
}
