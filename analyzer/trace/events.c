/* Reads segments one after another, or merges them by time. */
#include "analyzer/trace/cursor.h"

enum {
    LANE_BATCH_SIZE = 16,
    LANE_WINDOW = 8 << 10,
};

/* A segment that is being merged. Only segments that overlap in time have lanes at once. */
struct lane {
    struct cursor cursor;
    unsigned next, count;
    struct trace_event events[LANE_BATCH_SIZE];
};

struct heap_entry {
    uint64_t time_ns;
    struct lane *lane;
};

struct event_source {
    const struct trace *trace;
    enum event_order order;
    GPtrArray *segments; /* in the order in which they start */
    _Atomic unsigned next_segment;
    const char *_Atomic failed_file;
};

struct event_reader {
    struct event_source *source;
    struct cursor cursor; /* when unordered */
    struct heap_entry *heap;
    size_t heap_size;
};

const struct event_kind_facts EVENT_KINDS[EVENT_KIND_COUNT] = {
    [EVENT_READ] = {"read", .has_call = true},
    [EVENT_LOAD] = {"load", .has_call = false},
    [EVENT_OPEN] = {"open", .has_call = false},
    [EVENT_STAT] = {"stat", .has_call = false},
    [EVENT_LIST] = {"list", .has_call = false},
    [EVENT_PREFETCH] = {"prefetch", .has_call = true},
    [EVENT_REQUEST] = {"request", .has_call = true},
    [EVENT_FAULT] = {"fault", .has_call = false},
    [EVENT_LIST_MORE] = {"list-more", .has_call = false},
};

const char *trace_call_name(uint8_t call)
{
    static const char *const NAMES[] = {
        [TRACE_CALL_READ] = "read",
        [TRACE_CALL_PREAD] = "pread",
        [TRACE_CALL_READV] = "readv",
        [TRACE_CALL_PREADV] = "preadv",
        [TRACE_CALL_SENDFILE] = "sendfile",
        [TRACE_CALL_SPLICE] = "splice",
        [TRACE_CALL_COPY_FILE_RANGE] = "copy_file_range",
        [TRACE_CALL_AIO] = "aio",
        [TRACE_CALL_IO_URING] = "io_uring",
        [TRACE_CALL_MMAP] = "mmap",
        [TRACE_CALL_MADVISE] = "madvise",
        [TRACE_CALL_FADVISE] = "fadvise",
        [TRACE_CALL_READAHEAD] = "readahead",
        [TRACE_CALL_MLOCK] = "mlock",
        [TRACE_CALL_GET] = "GET",
        [TRACE_CALL_HEAD] = "HEAD",
        [TRACE_CALL_POST] = "POST",
        [TRACE_CALL_PUT] = "PUT",
        [TRACE_CALL_DELETE] = "DELETE",
        [TRACE_CALL_OPTIONS] = "OPTIONS",
        [TRACE_CALL_OTHER_METHOD] = "other",
    };
    return call < G_N_ELEMENTS(NAMES) ? NAMES[call] : "unknown";
}

static unsigned kinds_of(const struct sink *sink)
{
    return sink->kinds ? sink->kinds : KINDS_OF_ACCESS;
}

bool sink_takes_all(const struct sink *sink)
{
    const struct trace_selection *selection = sink->selection;
    const struct trace *trace = selection->trace;
    if (trace->kinds & ~kinds_of(sink))
        return false;
    for (unsigned i = 0; i < trace->files->len; i++)
        if (selection->files[i] > (sink->with_runtime ? PATH_RUNTIME : PATH_KEPT))
            return false;
    return !selection->windows && !memchr(selection->phases, false, trace->phases->len) &&
           (!trace->processes->len || !memchr(selection->processes, false, trace->processes->len));
}

static inline bool is_selected(const struct trace_selection *selection, uint8_t last_verdict,
                               unsigned kinds, const struct trace_event *event)
{
    return event_is_of(event, kinds) && selection->files[event->file] <= last_verdict &&
           selection->phases[event->phase] && selection->processes[event->process] &&
           (!selection->windows ||
            trace_find_window(selection->windows, event->time_ns) != TRACE_NONE);
}

const struct trace_event *events_select(const struct sink *sink, const struct trace_event *events,
                                        size_t *count, struct trace_event *spare)
{
    const struct trace_selection *selection = sink->selection;
    uint8_t last_verdict = sink->with_runtime ? PATH_RUNTIME : PATH_KEPT;
    unsigned kinds = kinds_of(sink);
    size_t kept = 0, all = *count;
    while (kept < all && is_selected(selection, last_verdict, kinds, &events[kept]))
        kept++;
    if (kept == all)
        return events;
    memcpy(spare, events, kept * sizeof *events);
    for (size_t i = kept + 1; i < all; i++)
        if (is_selected(selection, last_verdict, kinds, &events[i]))
            spare[kept++] = events[i];
    *count = kept;
    return spare;
}

/* Segments of different groups are never merged. */
static uint32_t group_of(const struct event_source *source, const struct segment *segment)
{
    return source->order == EVENTS_BY_PROCESS
               ? store_image(source->trace->store, segment->image)->process
               : 0;
}

static int compare_segments(const void *a, const void *b, void *source)
{
    const struct segment *first = *(const struct segment *const *)a;
    const struct segment *second = *(const struct segment *const *)b;
    return COMPARE(group_of(source, first), group_of(source, second))
               ?: COMPARE(first->first_ns, second->first_ns);
}

struct event_source *event_source_new(const struct trace *trace, enum event_order order)
{
    struct event_source *source = g_new(struct event_source, 1);
    *source = (struct event_source){.trace = trace, .order = order, .segments = g_ptr_array_new()};
    FOR_EACH(struct segment, segment, trace->store->segments)
        if (segment->event_count)
            g_ptr_array_add(source->segments, segment);
    if (order != EVENTS_UNORDERED)
        g_ptr_array_sort_with_data(source->segments, compare_segments, source);
    return source;
}

void event_source_free(struct event_source *source)
{
    free_all(source->segments, source);
}

unsigned event_source_size(const struct event_source *source)
{
    return source->segments->len;
}

unsigned event_source_progress(const struct event_source *source)
{
    return MIN(source->next_segment, source->segments->len);
}

bool event_source_check(const struct event_source *source, GError **error)
{
    return !source->failed_file ||
           fail(error, "%s/%s: the file changed or vanished while being read", source->trace->path,
                source->failed_file);
}

struct event_reader *event_reader_open(struct event_source *source)
{
    struct event_reader *reader = on_heap((struct event_reader){.source = source});
    if (source->order != EVENTS_UNORDERED)
        reader->heap = g_new(struct heap_entry, source->segments->len);
    return reader;
}

static void free_lane(struct lane *lane)
{
    cursor_clear(&lane->cursor);
    g_free(lane);
}

void event_reader_free(struct event_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->heap_size; i++)
        free_lane(reader->heap[i].lane);
    cursor_clear(&reader->cursor);
    free_all(reader->heap, reader);
}

/* 0 only at the segment's end. */
static size_t take_from(struct event_reader *reader, struct cursor *cursor,
                        struct trace_event *events, size_t room)
{
    size_t count = cursor_take_events(cursor, events, room);
    if (cursor->damaged)
        reader->source->failed_file = cursor->image->name;
    return count;
}

static size_t take_unordered(struct event_reader *reader, struct trace_event *events, size_t room)
{
    struct event_source *source = reader->source;
    for (;;) {
        size_t count =
            reader->cursor.segment ? take_from(reader, &reader->cursor, events, room) : 0;
        unsigned next = count ? 0 : source->next_segment++;
        if (count || next >= source->segments->len)
            return count;
        cursor_start(&reader->cursor, source->trace, source->segments->pdata[next], CURSOR_WINDOW);
    }
}

/* A thread's later segment lies later in the array, which settles ties. */
static inline bool comes_before(struct heap_entry a, struct heap_entry b)
{
    return a.time_ns != b.time_ns ? a.time_ns < b.time_ns
                                  : a.lane->cursor.segment < b.lane->cursor.segment;
}

static void sink_from_top(struct event_reader *reader, struct heap_entry entry)
{
    struct heap_entry *heap = reader->heap;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < reader->heap_size; at = child) {
        if (child + 1 < reader->heap_size)
            child += comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], entry))
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static bool fill_lane(struct event_reader *reader, struct lane *lane)
{
    lane->next = 0;
    lane->count = take_from(reader, &lane->cursor, lane->events, LANE_BATCH_SIZE);
    return lane->count > 0;
}

static void open_lane(struct event_reader *reader, const struct segment *segment)
{
    struct lane *lane = g_new0(struct lane, 1);
    cursor_start(&lane->cursor, reader->source->trace, segment, MIN(segment->size, LANE_WINDOW));
    if (!fill_lane(reader, lane)) {
        free_lane(lane);
        return;
    }
    struct heap_entry entry = {lane->events[0].time_ns, lane};
    size_t at = reader->heap_size++;
    for (; at > 0 && comes_before(entry, reader->heap[(at - 1) / 2]); at = (at - 1) / 2)
        reader->heap[at] = reader->heap[(at - 1) / 2];
    reader->heap[at] = entry;
}

static bool next_segment_is_due(const struct event_reader *reader)
{
    const struct event_source *source = reader->source;
    if (source->next_segment == source->segments->len)
        return false;
    const struct segment *segment = source->segments->pdata[source->next_segment];
    return !reader->heap_size ||
           (segment->first_ns <= reader->heap[0].time_ns &&
            group_of(source, segment) == group_of(source, reader->heap[0].lane->cursor.segment));
}

static size_t take_merged(struct event_reader *reader, struct trace_event *events, size_t room)
{
    size_t count = 0;
    while (count < room) {
        while (next_segment_is_due(reader))
            open_lane(reader, reader->source->segments->pdata[reader->source->next_segment++]);
        if (!reader->heap_size)
            break;
        struct lane *lane = reader->heap[0].lane;
        events[count++] = lane->events[lane->next++];
        if (lane->next < lane->count || fill_lane(reader, lane)) {
            sink_from_top(reader, (struct heap_entry){lane->events[lane->next].time_ns, lane});
        } else {
            if (--reader->heap_size)
                sink_from_top(reader, reader->heap[reader->heap_size]);
            free_lane(lane);
        }
    }
    return count;
}

size_t event_reader_take(struct event_reader *reader, struct trace_event *events, size_t room)
{
    return reader->source->order == EVENTS_UNORDERED ? take_unordered(reader, events, room)
                                                     : take_merged(reader, events, room);
}
