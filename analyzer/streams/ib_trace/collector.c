#include "analyzer/streams/ib_trace/reading.h"

#include "analyzer/input/lanes.h"

#define QUARTER_HOUR_NS (15 * 60 * 1e9)

/* What age_ms holds when there is no sample to have an age. */
#define NO_AGE (-1.0)

/* A new one is zeroed but for its first member, its name, which is stored right after it. */
static void *look_up(struct ib_log *log, struct ib_index *index, GPtrArray *all, size_t size,
                     struct slice name)
{
    const char *text = slice_assign(log->scratch, name);
    char **item = g_hash_table_lookup(index->by_name, text);
    if (!item) {
        item = g_malloc0(size + name.length + 2 * sizeof(lanes));
        *item = memcpy((char *)item + size, text, name.length);
        g_hash_table_insert(index->by_name, *item, item);
        g_ptr_array_add(all, item);
    }
    return item;
}

/* Both have padding. */
static inline bool is_same_name(struct slice a, struct slice b)
{
    if (a.length != b.length || a.length > 2 * sizeof(lanes))
        return slice_equal(a, b);
    uint64_t differences =
        lanes_mask(lanes_at(a.text) != lanes_at(b.text)) |
        lanes_mask(lanes_at(a.text + sizeof(lanes)) != lanes_at(b.text + sizeof(lanes)))
            << sizeof(lanes);
    return !(differences & ((UINT64_C(1) << a.length) - 1));
}

static inline void *find_or_add(struct ib_log *log, struct ib_index *index, GPtrArray *all,
                                size_t size, struct slice name)
{
    const uint8_t *bytes = (const uint8_t *)name.text;
    struct ib_recent *recent =
        &index->recent[(uint8_t)(name.length + bytes[name.length - 1] * 7 +
                                 bytes[name.length / 2] * 53 + bytes[name.length * 3 / 4] * 19)];
    if (!is_same_name(name, recent->name)) {
        recent->item = look_up(log, index, all, size, name);
        recent->name = (struct slice){*(char **)recent->item, name.length};
    }
    return recent->item;
}

double ib_number_in(struct ib_log *log, const struct ib_event *event, enum ib_field field)
{
    double value;
    if (ib_field(event, field).length == 0)
        return NAN;
    if (!slice_to_double(ib_field(event, field), &value))
        ib_note_problem(log, IB_NOT_A_NUMBER);
    else if (!isfinite(value))
        ib_note_problem(log, IB_NOT_FINITE);
    else
        return value;
    return NAN;
}

static bool is_boolean(struct slice text, bool value)
{
    return slice_is(text, value ? "1" : "0") || slice_is(text, value ? "true" : "false") ||
           slice_is(text, value ? "True" : "False");
}

static void collect_observation(struct ib_log *log, const struct ib_request *request,
                                const struct ib_event *event)
{
    struct ib_observation *observation =
        find_or_add(log, &log->observation_index, log->observations, sizeof *observation,
                    ib_field(event, IB_FIELD_KEY));
    for (enum ib_delay delay = 0; delay < IB_DELAY_COUNT && !observation->samples[delay]; delay++)
        observation->samples[delay] = array_of(struct ib_sample);
    struct ib_sample sample = {
        .written_ns = event->written_ns, .request = request, .structured = event->structured};
    if (slice_is(event->name, "obs_receive")) {
        sample.ms = ib_number_in(log, event, IB_FIELD_TRANSPORT_MS);
        if (!isnan(sample.ms))
            g_array_append_val(observation->samples[IB_TRANSPORT], sample);
    } else if (slice_is(event->name, "obs_sample") &&
               is_boolean(ib_field(event, IB_FIELD_READY), true)) {
        sample.ms = ib_number_in(log, event, IB_FIELD_AGE_MS);
        if (!isnan(sample.ms) && sample.ms != NO_AGE)
            g_array_append_val(observation->samples[IB_AGE], sample);
    }
}

bool ib_request_offer(struct ib_request *request, enum ib_point point, enum ib_evidence evidence,
                      struct ib_stamp time)
{
    if (evidence < request->evidence[point] ||
        (evidence == request->evidence[point] && time.ns >= request->times[point].ns))
        return false;
    request->evidence[point] = evidence;
    request->times[point] = time;
    return true;
}

/* IB-Robot's analyzer passes over an event that failed, or that another component logged. */
static bool counts_for(const struct ib_event *event, enum ib_point point)
{
    struct slice component = ib_field(event, IB_FIELD_COMPONENT);
    struct slice status = ib_field(event, IB_FIELD_STATUS);
    return !ib_points[point].component ||
           ((component.length == 0 || slice_is(component, ib_points[point].component)) &&
            (status.length == 0 || slice_is(status, "ok")) &&
            !is_boolean(ib_field(event, IB_FIELD_SUCCESS), false));
}

static void collect_point(struct ib_log *log, struct ib_request *request, enum ib_point point,
                          enum ib_evidence evidence, const struct ib_event *event)
{
    unsigned stage = ib_points[point].stage;
    if ((!event->structured || counts_for(event, point)) &&
        ib_request_offer(request, point, evidence, event->time) && stage != IB_NO_STAGE &&
        ib_stages[stage].from == IB_NO_POINT)
        request->ms[stage] = ib_number_in(
            log, event, point == IB_DECODED ? IB_FIELD_DECODE_MS : IB_FIELD_PUBLISH_MS);
}

static void collect_first_action(struct ib_log *log, struct ib_request *request,
                                 struct ib_event *event)
{
    struct slice end = ib_field(event, IB_FIELD_PUBLISH_END_NS);
    int64_t end_ns;
    if (slice_to_integer(end, &end_ns) && end_ns > 0) {
        event->time.ns = end_ns;
        event->time.zoneless = false;
    } else if (end.length > 0) {
        ib_note_problem(log, IB_BAD_STAMP);
    }
    collect_point(log, request, IB_EXECUTED,
                  event->structured ? IB_FROM_FIRST_ACTION : IB_FROM_PAIRS, event);
}

static inline bool is_named(const struct ib_event *event, struct slice name)
{
    return event->name.length == name.length &&
           memcmp(event->name.text, name.text, name.length) == 0;
}

static enum ib_point point_of(const struct ib_event *event)
{
#pragma GCC unroll 16
    for (enum ib_point point = 0; point < IB_POINT_COUNT; point++)
        if (is_named(event, ib_points[point].event))
            return point;
    return IB_NO_POINT;
}

static struct ib_request *request_named(struct ib_log *log, struct slice id)
{
    guint count = log->requests->len;
    struct ib_request *request =
        find_or_add(log, &log->request_index, log->requests, sizeof *request, id);
    if (log->requests->len > count) {
        request->number = count;
        for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++)
            request->ms[stage] = NAN;
    }
    return request;
}

static void collect(struct ib_log *log, struct ib_event *event)
{
    log->events++;
    struct slice id = ib_field(event, IB_FIELD_REQUEST_ID),
                 origin = ib_field(event, IB_FIELD_ORIGIN);
    struct ib_request *request = id.length > 0 ? request_named(log, id) : NULL;
    if (ib_field(event, IB_FIELD_KEY).length > 0)
        collect_observation(log, request, event);

    bool is_built_in = origin.length == 0 || slice_is(origin, "built-in");
    enum ib_point point = is_built_in ? point_of(event) : IB_NO_POINT;
    if (point != IB_NO_POINT) {
        if (request)
            collect_point(log, request, point, event->structured ? IB_FROM_JSON : IB_FROM_PAIRS,
                          event);
    } else if (slice_ends_with(event->name, "_end") || slice_ends_with(event->name, "_begin")) {
        if (slice_is(event->name, "span_end") || slice_is(event->name, "span_begin"))
            ib_collect_span_half(log, request, event, slice_is(event->name, "span_end"));
        else
            ib_collect_edge(log, request, event);
    } else if (!request || !is_built_in) {
        return;
    } else if (slice_is(event->name, "dispatch_result")) {
        request->reported_failure |= is_boolean(ib_field(event, IB_FIELD_SUCCESS), false);
    } else if (slice_is(event->name, "first_action_execute")) {
        collect_first_action(log, request, event);
    }
}

static void learn_zone(struct ib_log *log, struct ib_stamp written, struct ib_stamp time)
{
    if (!written.zoneless)
        return;
    if (!log->has_zoneless)
        log->first_zoneless_ns = written.ns;
    log->has_zoneless = true;
    if (time.zoneless || log->knows_zone)
        return;
    log->knows_zone = true;
    log->zone_offset_ns =
        (int64_t)(round((double)(time.ns - written.ns) / QUARTER_HOUR_NS) * QUARTER_HOUR_NS);
}

/* The event's own stamp is better than its carrier's, which is taken later. */
static enum ib_problem set_time(struct ib_log *log, struct ib_event *event, struct ib_stamp written,
                                bool trusts_ts_ns)
{
    struct slice own = ib_field(event, IB_FIELD_TS_NS);
    int64_t own_ns = 0;
    bool bad = (trusts_ts_ns || event->structured) && own.length > 0 &&
               (!slice_to_integer(own, &own_ns) || own_ns < 0);
    bool has_own = !bad && own_ns > 0;
    event->time.ns = has_own ? own_ns : written.ns;
    event->time.known = has_own || written.known;
    event->time.zoneless = !has_own && written.zoneless;
    event->written_ns = written.known ? written.ns : event->time.ns;
    if (!event->time.known)
        return bad ? IB_BAD_STAMP : IB_NO_STAMP;
    if (bad)
        ib_note_problem(log, IB_BAD_STAMP);
    learn_zone(log, written, event->time);
    return IB_FINE;
}

void ib_collect_event(struct ib_log *log, enum ib_problem problem, struct ib_event *event,
                      struct ib_stamp written, bool trusts_ts_ns)
{
    if (problem == IB_FINE && event->structured && slice_is(event->name, "_tracepoint_definition"))
        return;
    if (problem == IB_FINE)
        problem = set_time(log, event, written, trusts_ts_ns);
    if (problem == IB_FINE) {
        collect(log, event);
    } else {
        log->skipped_lines++;
        ib_note_problem(log, problem);
    }
}

void ib_collect_message(struct ib_log *log, struct slice message, struct ib_stamp written,
                        bool trusts_ts_ns)
{
    struct ib_event event;
    enum ib_problem problem = slice_starts_with(message, IB_STRUCTURED_PREFIX)
                                  ? ib_event_from_json(log, message, &event)
                                  : ib_event_from_pairs(message, &event);
    ib_collect_event(log, problem, &event, written, trusts_ts_ns);
}
