#include "analyzer/dump/dump.h"

#include "analyzer/base/id_map.h"
#include "analyzer/dump/lines.h"

enum {
    FIRST_MADE_UP_ID = 1 << 23, /* above every pid and tid of Linux */
    MOST_ROWS = 64,             /* of one track */
    MOST_UNMERGED = 20000,      /* events; a longer trace is cut into as many windows */
    VISIBLE_WAIT_NS = 1000 * 1000,
};

/* A thread's latest events of one kind, which lie within one window. */
struct burst {
    struct trace_event first;
    uint64_t end_ns, events, accesses, bytes, duration_ns;
    bool has_other_files;
};

struct track_row {
    uint32_t tid;
    int64_t end_ns;
};

struct perfetto {
    const struct trace_selection *selection;
    struct line_buffer buffer;
    uint32_t next_id;
    GHashTable *tracks; /* "GROUP NAME" -> GArray of struct track_row */
    uint32_t *pids;     /* for each process; made up where hosts or time share one */
    struct piece *files;
    uint64_t window_ns; /* or 0 */
    struct id_map burst_numbers;
    GArray *bursts;
};

/* Every item follows the one that dump_perfetto writes, so each starts with a comma. */
static void write_item(struct perfetto *perfetto, struct json_writer *json)
{
    json_end_object(json);
    g_autofree char *text = json_writer_finish(json);
    char *at = line_buffer_begin(&perfetto->buffer, strlen(text));
    line_buffer_end(&perfetto->buffer, g_stpcpy(put_literal(at, ",\n"), text));
}

static struct json_writer begin_item(const char *type, const char *name, uint32_t pid, uint32_t tid)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    json_put_members(&json, {"ph", cell_text(type)}, {"name", cell_text(name)},
                     {"pid", cell_count(pid)}, {"tid", cell_count(tid)});
    return json;
}

static void put_argument(struct json_writer *json, const char *key, struct cell value)
{
    json_begin_object(json, "args");
    json_put(json, key, value);
    json_end_object(json);
}

static void write_name(struct perfetto *perfetto, const char *of, uint32_t pid, uint32_t tid,
                       const char *name)
{
    struct json_writer json = begin_item("M", of, pid, tid);
    put_argument(&json, "name", cell_text(name));
    write_item(perfetto, &json);
}

/* A group of tracks that belongs to no process: "Kernels", or a device. */
static uint32_t add_group(struct perfetto *perfetto, const char *name)
{
    write_name(perfetto, "process_name", perfetto->next_id, 0, name);
    return perfetto->next_id++;
}

static struct track_row *free_row(struct perfetto *perfetto, uint32_t group, const char *track,
                                  int64_t start_ns)
{
    g_autofree char *key = g_strdup_printf("%u %s", group, track);
    GArray *rows = g_hash_table_lookup(perfetto->tracks, key);
    if (!rows) {
        rows = array_of(struct track_row);
        g_hash_table_insert(perfetto->tracks, g_steal_pointer(&key), rows);
    }
    for (unsigned i = 0; i < rows->len; i++)
        if (g_array_index(rows, struct track_row, i).end_ns <= start_ns || i + 1 == MOST_ROWS)
            return &g_array_index(rows, struct track_row, i);
    struct track_row row = {.tid = perfetto->next_id++};
    write_name(perfetto, "thread_name", group, row.tid, track);
    g_array_append_val(rows, row);
    return &g_array_index(rows, struct track_row, rows->len - 1);
}

/* Spans of a track come in order of start; those that overlap are put on further rows. */
static void add_span(struct perfetto *perfetto, uint32_t group, const char *track, const char *name,
                     int64_t start_ns, int64_t end_ns)
{
    struct track_row *row = free_row(perfetto, group, track, start_ns);
    row->end_ns = end_ns;
    struct json_writer json = begin_item("X", name, group, row->tid);
    json_put_members(&json, {"cat", cell_text(track)}, {"ts", cell_real((double)start_ns / 1e3)},
                     {"dur", cell_real(((double)end_ns - (double)start_ns) / 1e3)});
    write_item(perfetto, &json);
}

static void add_processes(struct perfetto *perfetto)
{
    const struct trace_selection *selection = perfetto->selection;
    const struct trace *trace = selection->trace;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < trace->processes->len; i++) {
        const struct trace_process *process = trace_process(trace, i);
        bool is_first = g_hash_table_add(taken, GUINT_TO_POINTER(process->pid));
        perfetto->pids[i] = is_first ? process->pid : perfetto->next_id++;
        if (selection->processes[i])
            write_name(perfetto, "process_name", perfetto->pids[i], 0, process->name);
    }
    FOR_EACH(const struct trace_stretch, stretch, trace->stretches)
        if (selection->processes[stretch->process] && selection->phases[stretch->phase])
            add_span(perfetto, perfetto->pids[stretch->process], "phase",
                     trace_phase(trace, stretch->phase)->name, (int64_t)stretch->start_ns,
                     (int64_t)stretch->end_ns);
}

static char *put_microseconds(char *at, uint64_t time_ns)
{
    at = digits_put(at, time_ns / 1000);
    char *end = digits_put(at, 1000 + time_ns % 1000); /* the point replaces the leading 1 */
    *at = '.';
    return end;
}

/* An instant, at its end. A run of loads stays one item, with its stride. */
static void write_event(struct perfetto *perfetto, const struct trace_event *event)
{
    struct piece *file = &perfetto->files[event->file];
    if (!file->bytes) {
        GString *text = g_string_new(",\"args\":{\"path\":");
        escape_json(text, trace_file(perfetto->selection->trace, event->file)->path);
        *file = piece_from(g_string_append(text, ",\"offset\":"));
    }
    const char *kind = EVENT_KINDS[event->kind].name;
    char *at = line_buffer_begin(&perfetto->buffer, file->size);
    at = stpcpy(put_literal(at, ",\n{\"ph\":\"i\",\"s\":\"t\",\"name\":\""), kind);
    at = stpcpy(put_literal(at, "\",\"cat\":\""), kind);
    at = put_microseconds(put_literal(at, "\",\"ts\":"), event->time_ns);
    at = digits_put(put_literal(at, ",\"pid\":"), perfetto->pids[event->process]);
    at = digits_put(put_literal(at, ",\"tid\":"), event->tid);
    at = digits_put(put_piece(at, *file), event->offset);
    at = digits_put(put_literal(at, ",\"length\":"), event->length);
    if (event->count > 1) {
        at = digits_put(put_literal(at, ",\"count\":"), event->count);
        at = event->stride < 0 ? put_literal(at, ",\"stride\":-") : put_literal(at, ",\"stride\":");
        at = digits_put(at, event_step(event));
    }
    if (event->duration_ns)
        at = digits_put(put_literal(at, ",\"duration_ns\":"), event->duration_ns);
    if (event->estimated)
        at = put_literal(at, ",\"estimated\":true");
    line_buffer_end(&perfetto->buffer, put_literal(at, "}}"));
}

static void write_slice(struct perfetto *perfetto, const char *name, const struct burst *burst,
                        uint64_t start_ns)
{
    const struct trace_event *first = &burst->first;
    struct json_writer json = begin_item("X", name, perfetto->pids[first->process], first->tid);
    json_put_members(&json, {"cat", cell_text(name)}, {"ts", cell_real((double)start_ns / 1e3)},
                     {"dur", cell_real((double)(burst->end_ns - start_ns) / 1e3)});
    json_begin_object(&json, "args");
    json_put_members(&json,
                     {"path", cell_text(trace_file(perfetto->selection->trace, first->file)->path)},
                     {"offset", cell_count(first->offset)}, {"count", cell_count(burst->accesses)},
                     {"bytes", cell_count(burst->bytes)});
    if (burst->duration_ns)
        json_put_count(&json, "duration_ns", burst->duration_ns);
    if (burst->has_other_files)
        json_put_bool(&json, "other_files", true);
    json_end_object(&json);
    write_item(perfetto, &json);
}

static void end_burst(struct perfetto *perfetto, struct burst *burst)
{
    if (burst->events == 1)
        write_event(perfetto, &burst->first);
    else if (burst->events)
        write_slice(perfetto, EVENT_KINDS[burst->first.kind].name, burst, burst->first.time_ns);
    burst->events = 0;
}

static struct burst burst_of(const struct trace_event *event)
{
    return (struct burst){
        *event, event->time_ns, 1, event_accesses(event), event_bytes(event), event->duration_ns,
        false};
}

static void merge_event(struct perfetto *perfetto, const struct trace_event *event)
{
    uint64_t key = ((uint64_t)event->process * EVENT_KIND_COUNT + event->kind) << 32 | event->tid;
    uint32_t number = id_map_number(&perfetto->burst_numbers, key);
    if (number == perfetto->bursts->len)
        array_add(perfetto->bursts, (struct burst){.events = 0});
    struct burst *burst = &g_array_index(perfetto->bursts, struct burst, number);
    if (!burst->events || event->time_ns - burst->first.time_ns > perfetto->window_ns ||
        event->phase != burst->first.phase) {
        end_burst(perfetto, burst);
        *burst = burst_of(event);
        return;
    }
    burst->end_ns = event->time_ns;
    burst->events++;
    burst->accesses += event_accesses(event);
    burst->bytes += event_bytes(event);
    burst->duration_ns += event->duration_ns;
    burst->has_other_files |= event->file != burst->first.file;
}

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    struct perfetto *perfetto = state;
    FOR_EACH_IN(event, events, count) {
        if (perfetto->window_ns)
            merge_event(perfetto, event);
        else
            write_event(perfetto, event);
        if (event->duration_ns < MAX(VISIBLE_WAIT_NS, perfetto->window_ns))
            continue;
        struct burst wait = burst_of(event);
        write_slice(perfetto, "waiting", &wait,
                    event->time_ns - MIN(event->duration_ns, event->time_ns));
    }
    return !perfetto->buffer.failed;
}

static void write_track(const struct timeline_track *track, uint32_t group,
                        struct perfetto *perfetto)
{
    FOR_EACH(const struct timeline_span, span, track->spans) {
        g_autofree char *name = g_strjoin(" ", span->name, span->detail, NULL);
        /* Perfetto drops what starts before zero. */
        add_span(perfetto, group, track->name, name, MAX(span->start_ns, 0), span->end_ns);
    }
}

/* A value that repeats draws nothing new, unless it ends the line. */
static void write_counter(const struct timeline_counter *counter, uint32_t group,
                          struct perfetto *perfetto)
{
    g_autofree char *name = g_strdup_printf("%s (%s)", counter->metric, counter->unit);
    const struct timeline_point *points = (const struct timeline_point *)counter->points->data;
    for (size_t i = 0; i < counter->points->len; i++) {
        if (isnan(points[i].value) ||
            (i > 0 && i + 1 < counter->points->len && points[i].value == points[i - 1].value))
            continue;
        struct json_writer json = begin_item("C", name, group, 0);
        json_put_real(&json, "ts", (double)points[i].time_ns / 1e3);
        put_argument(&json, "value", cell_real(points[i].value));
        write_item(perfetto, &json);
    }
}

static void write_timeline(const struct timeline *timeline, struct perfetto *perfetto)
{
    const char *group_name = NULL;
    uint32_t group = 0;
    FOR_EACH_POINTER(const struct timeline_track, track, timeline->tracks) {
        if (g_strcmp0(track->group, group_name) != 0)
            group = add_group(perfetto, group_name = track->group);
        write_track(track, group, perfetto);
    }
    FOR_EACH_POINTER(const struct timeline_device, device, timeline->devices) {
        g_autofree char *name =
            g_strconcat(format_by_sample(SAMPLE_POWER)->title, " ", device->name, NULL);
        group = add_group(perfetto, name);
        for (size_t j = 0; j < device->counters->len; j++)
            write_counter(device->counters->pdata[j], group, perfetto);
    }
}

bool dump_perfetto(const struct trace_selection *selection, unsigned kinds, bool merges,
                   const struct timeline *timeline, FILE *out, GError **error)
{
    const struct trace *trace = selection->trace;
    g_autoptr(GHashTable) tracks =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autofree uint32_t *pids = g_new(uint32_t, trace->processes->len);
    g_autoptr(GArray) bursts = array_of(struct burst);
    struct perfetto perfetto = {
        selection,       {.out = out}, FIRST_MADE_UP_ID,
        tracks,          pids,         g_new0(struct piece, trace->files->len),
        .bursts = bursts};
    if (merges && trace->event_count > MOST_UNMERGED)
        perfetto.window_ns = trace->duration_ns / MOST_UNMERGED + 1;
    progress_give_way(out);
    fprintf(out,
            "{\"schema\": 1, \"complete\": %s, \"displayTimeUnit\": \"ns\", \"traceEvents\": [\n"
            "{\"ph\": \"M\", \"name\": \"process_name\", \"pid\": 0, \"tid\": 0, "
            "\"args\": {\"name\": \"readscope\"}}",
            selection->complete ? "true" : "false");
    add_processes(&perfetto);
    struct sink sink = {selection, .kinds = kinds, .order = EVENTS_BY_TIME, .state = &perfetto,
                        .add = add_events};
    bool scanned = scan_for(sink, "Writing events", error);
    FOR_EACH(struct burst, burst, bursts)
        end_burst(&perfetto, burst);
    id_map_clear(&perfetto.burst_numbers);
    write_timeline(timeline, &perfetto);
    line_buffer_flush(&perfetto.buffer, 0);
    fputs("\n]}\n", out);
    pieces_free(perfetto.files, trace->files->len);
    return scanned;
}
