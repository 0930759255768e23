/* Reads chunks one after another, or merges them by time. */
#include "analyzer/base/error.h"
#include "analyzer/base/progress.h"
#include "analyzer/trace/cursor.h"

enum {
    BATCH_SIZE = 256,
    LANE_BATCH_SIZE = 16,
    LANE_WINDOW = 8 << 10,
};

/* A chunk that is being merged. Only chunks that overlap in time have lanes at once. */
struct lane {
    struct cursor cursor;
    unsigned next, count;
    struct trace_event events[LANE_BATCH_SIZE];
};

struct heap_entry {
    uint64_t time_ns;
    struct lane *lane;
};

struct event_reader {
    const struct trace_selection *selection;
    struct event_query query;
    GPtrArray *chunks; /* in the order in which they start */
    unsigned next_chunk;
    struct cursor cursor; /* when unordered */
    struct heap_entry *heap;
    size_t heap_size;
    const char *failed_file;
    struct trace_event batch[BATCH_SIZE];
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
    };
    return call < G_N_ELEMENTS(NAMES) ? NAMES[call] : "unknown";
}

/* Chunks of different groups are never merged. */
static uint32_t group_of(const struct event_reader *reader, const struct chunk *chunk)
{
    return reader->query.order == EVENTS_BY_PROCESS
               ? store_image(reader->selection->trace->store, chunk->image)->process
               : 0;
}

static int compare_chunks(const void *a, const void *b, void *reader)
{
    const struct chunk *first = *(const struct chunk *const *)a;
    const struct chunk *second = *(const struct chunk *const *)b;
    int by_group = COMPARE(group_of(reader, first), group_of(reader, second));
    return by_group ? by_group : COMPARE(first->first_ns, second->first_ns);
}

struct event_reader *event_reader_new(const struct trace_selection *selection,
                                      const struct event_query *query)
{
    const struct trace_store *store = selection->trace->store;
    struct event_reader *reader = g_new0(struct event_reader, 1);
    reader->selection = selection;
    reader->query = *query;
    reader->chunks = g_ptr_array_new();
    for (unsigned i = 0; i < store->chunks->len; i++)
        if (store_chunk(store, i)->event_count)
            g_ptr_array_add(reader->chunks, store_chunk(store, i));
    if (query->order != EVENTS_UNORDERED) {
        g_ptr_array_sort_with_data(reader->chunks, compare_chunks, reader);
        reader->heap = g_new(struct heap_entry, reader->chunks->len);
    }
    if (query->progress)
        progress_start(query->progress, reader->chunks->len);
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
    if (reader->query.progress)
        progress_end();
    for (size_t i = 0; i < reader->heap_size; i++)
        free_lane(reader->heap[i].lane);
    cursor_clear(&reader->cursor);
    g_ptr_array_unref(reader->chunks);
    g_free(reader->heap);
    g_free(reader);
}

/* The next events that the selection takes; 0 only at the chunk's end. */
static size_t take_selected(struct event_reader *reader, struct cursor *cursor,
                            struct trace_event *events, size_t room)
{
    const struct trace_selection *selection = reader->selection;
    uint8_t last_verdict = reader->query.with_runtime ? PATH_RUNTIME : PATH_KEPT;
    size_t kept = 0;
    for (size_t count; !kept && (count = cursor_take_events(cursor, events, room));) {
        for (size_t i = 0; i < count; i++) {
            if (selection->files[events[i].file] > last_verdict ||
                !selection->phases[events[i].phase] || !selection->processes[events[i].process])
                continue;
            if (G_UNLIKELY(selection->windows) &&
                trace_find_window(selection->windows, events[i].time_ns) == TRACE_NONE)
                continue;
            if (kept != i)
                events[kept] = events[i];
            kept++;
        }
    }
    if (cursor->damaged)
        reader->failed_file = cursor->image->name;
    return kept;
}

static size_t next_unordered(struct event_reader *reader)
{
    struct cursor *cursor = &reader->cursor;
    for (;;) {
        size_t count = cursor->chunk ? take_selected(reader, cursor, reader->batch, BATCH_SIZE) : 0;
        if (count || reader->next_chunk == reader->chunks->len)
            return count;
        cursor_start(cursor, reader->selection->trace, reader->chunks->pdata[reader->next_chunk++],
                     CURSOR_WINDOW);
    }
}

/* A thread's later chunk lies later in the array, which settles ties. */
static inline bool comes_before(struct heap_entry a, struct heap_entry b)
{
    return a.time_ns != b.time_ns ? a.time_ns < b.time_ns
                                  : a.lane->cursor.chunk < b.lane->cursor.chunk;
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
    lane->count = take_selected(reader, &lane->cursor, lane->events, LANE_BATCH_SIZE);
    return lane->count > 0;
}

static void open_lane(struct event_reader *reader, const struct chunk *chunk)
{
    struct lane *lane = g_new0(struct lane, 1);
    cursor_start(&lane->cursor, reader->selection->trace, chunk, MIN(chunk->size, LANE_WINDOW));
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

static bool next_chunk_is_due(const struct event_reader *reader)
{
    if (reader->next_chunk == reader->chunks->len)
        return false;
    const struct chunk *chunk = reader->chunks->pdata[reader->next_chunk];
    return !reader->heap_size ||
           (chunk->first_ns <= reader->heap[0].time_ns &&
            group_of(reader, chunk) == group_of(reader, reader->heap[0].lane->cursor.chunk));
}

static size_t next_merged(struct event_reader *reader)
{
    size_t count = 0;
    while (count < BATCH_SIZE) {
        while (next_chunk_is_due(reader))
            open_lane(reader, reader->chunks->pdata[reader->next_chunk++]);
        if (!reader->heap_size)
            break;
        struct lane *lane = reader->heap[0].lane;
        reader->batch[count++] = lane->events[lane->next++];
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

size_t event_reader_next(struct event_reader *reader, const struct trace_event **events)
{
    if (reader->query.progress)
        progress_update(reader->next_chunk - reader->heap_size);
    *events = reader->batch;
    return reader->query.order == EVENTS_UNORDERED ? next_unordered(reader) : next_merged(reader);
}

bool event_reader_finish(const struct event_reader *reader, GError **error)
{
    return !reader->failed_file ||
           fail(error, "%s/%s: the file changed or vanished while being read",
                reader->selection->trace->path, reader->failed_file);
}
