#include "analyzer/page/parts.h"

enum {
    MOST_PHASE_SPANS = 4000,
    MOST_TRACKS = 32,
    SPANS_TO_SHARE = 16000,
    MOST_COUNTERS = 32,
    POINTS_TO_SHARE = 12000,
};

/* Start, length, name, detail and how many spans it stands for: neighbours merge to fit `limit`. */
static void write_spans(const char *key, const GArray *spans, size_t limit, uint64_t duration_ns,
                        struct page_names *names, struct json_writer *json)
{
    int64_t bucket_ns = spans->len > limit ? (int64_t)(duration_ns / limit) + 1 : 0;
    json_begin_array(json, key);
    for (guint first = 0, next; first < spans->len; first = next) {
        struct timeline_span span = g_array_index(spans, struct timeline_span, first);
        for (next = first + 1; next < spans->len; next++) {
            const struct timeline_span *later = &g_array_index(spans, struct timeline_span, next);
            if (!bucket_ns || later->start_ns >= MAX(span.start_ns, 0) + bucket_ns)
                break;
            span.end_ns = MAX(span.end_ns, later->end_ns);
        }
        json_put_integer(json, NULL, span.start_ns);
        json_put_integer(json, NULL, span.end_ns - span.start_ns);
        json_put_count(json, NULL, page_names_number(names, span.name));
        json_put_count(json, NULL, page_names_number(names, span.detail));
        json_put_count(json, NULL, next - first);
    }
    json_end_array(json);
}

static GArray *phase_spans(const struct trace_selection *selection)
{
    g_autoptr(GArray) stretches = trace_timed_stretches(selection);
    GArray *spans = array_of(struct timeline_span);
    FOR_EACH(const struct trace_stretch, stretch, stretches)
        array_add(spans, (struct timeline_span){
                             stretch->start_ns, stretch->end_ns,
                             .name = trace_phase(selection->trace, stretch->phase)->name});
    return spans;
}

/* This and write_counters return how many they left out. */
static size_t write_tracks(const struct timeline *timeline, unsigned share,
                           struct page_names *names, struct json_writer *json)
{
    guint count = MIN(timeline->tracks->len, MOST_TRACKS);
    json_begin_array(json, "tracks");
    for (guint i = 0; i < count; i++) {
        const struct timeline_track *track = timeline->tracks->pdata[i];
        json_begin_object(json, NULL);
        json_put_text(json, "group", track->group);
        json_put_count(json, "name", page_names_number(names, track->name));
        write_spans("spans", track->spans, SPANS_TO_SHARE / share / count,
                    timeline->trace->duration_ns, names, json);
        json_end_object(json);
    }
    json_end_array(json);
    return timeline->tracks->len - count;
}

/* Where there are too many readings, each stretch of them shows its peak. */
static void write_points(const GArray *points, size_t limit, struct json_writer *json)
{
    guint step = points->len / limit + 1;
    json_begin_array(json, "points");
    for (guint first = 0; first < points->len; first += step) {
        struct timeline_point point = g_array_index(points, struct timeline_point, first);
        for (guint i = first + 1; i < MIN(first + step, points->len); i++)
            point.value = fmax(point.value, g_array_index(points, struct timeline_point, i).value);
        json_put_integer(json, NULL, point.time_ns);
        json_put_real(json, NULL, point.value);
    }
    json_end_array(json);
}

static size_t write_counters(const struct timeline *timeline, unsigned share,
                             struct page_names *names, struct json_writer *json)
{
    guint devices = MIN(timeline->devices->len, MOST_COUNTERS);
    size_t left_out = 0;
    json_begin_array(json, "counters");
    for (guint i = 0; i < timeline->devices->len; i++) {
        const struct timeline_device *device = timeline->devices->pdata[i];
        guint count = i < devices ? MIN(device->counters->len, MOST_COUNTERS / devices) : 0;
        left_out += device->counters->len - count;
        for (guint j = 0; j < count; j++) {
            const struct timeline_counter *counter = device->counters->pdata[j];
            json_begin_object(json, NULL);
            json_put_count(json, "device", page_names_number(names, device->name));
            json_put_count(json, "metric", page_names_number(names, counter->metric));
            json_put_text(json, "unit", counter->unit);
            write_points(counter->points, POINTS_TO_SHARE / share / devices / count, json);
            json_end_object(json);
        }
    }
    json_end_array(json);
    return left_out;
}

void track_data_write(const struct page_run *run, struct page_names *names,
                      struct json_writer *json)
{
    g_autoptr(GArray) phases = phase_spans(run->report->selection);
    write_spans("phases", phases, MOST_PHASE_SPANS / run->share, run->report->trace->duration_ns,
                names, json);
    size_t left_out = write_tracks(run->timeline, run->share, names, json);
    left_out += write_counters(run->timeline, run->share, names, json);
    json_put_count(json, "tracks_left_out", left_out);
}
