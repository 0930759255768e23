#include "analyzer/streams/ib_trace/collector.h"

#include <math.h>

#define QUARTER_HOUR_NS (15 * 60 * 1e9)

/* What age_ms holds when there is no sample to have an age. */
#define NO_AGE (-1.0)

const char *ib_terminated(struct ib_log *log, struct slice text)
{
    g_string_truncate(log->scratch, 0);
    return g_string_append_len(log->scratch, text.text, text.length)->str;
}

static void *recall(const struct ib_recent *recent, struct slice name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(recent->names); i++)
        if (slice_equal(name, recent->names[i]))
            return recent->values[i];
    return NULL;
}

static void *remember(struct ib_recent *recent, const char *name, void *value)
{
    size_t i = recent->oldest++ % G_N_ELEMENTS(recent->names);
    recent->names[i] = (struct slice){name, strlen(name)};
    return recent->values[i] = value;
}

static struct ib_request *find_request(struct ib_log *log, struct slice id)
{
    struct ib_request *request = id.length > 0 ? recall(&log->recent_requests, id) : NULL;
    if (request || id.length == 0)
        return request;
    const char *text = ib_terminated(log, id);
    request = g_hash_table_lookup(log->requests_by_id, text);
    if (!request) {
        char *kept_id = g_string_chunk_insert(log->strings, text);
        request = g_new0(struct ib_request, 1);
        request->id = kept_id;
        g_hash_table_insert(log->requests_by_id, kept_id, request);
        g_ptr_array_add(log->requests, request);
    }
    return remember(&log->recent_requests, request->id, request);
}

static struct ib_observation *find_observation(struct ib_log *log, struct slice key)
{
    struct ib_observation *observation = recall(&log->recent_observations, key);
    if (observation)
        return observation;
    const char *text = ib_terminated(log, key);
    observation = g_hash_table_lookup(log->observations_by_key, text);
    if (!observation) {
        char *kept_key = g_string_chunk_insert(log->strings, text);
        observation = ib_observation_new(kept_key);
        g_hash_table_insert(log->observations_by_key, kept_key, observation);
        g_ptr_array_add(log->observations, observation);
    }
    return remember(&log->recent_observations, observation->key, observation);
}

/* NaN where the field is absent or of no use. */
static double number_in(struct ib_log *log, const struct ib_event *event, enum ib_field field)
{
    double value;
    if (event->fields[field].length == 0)
        return NAN;
    if (!slice_to_double(event->fields[field], &value))
        ib_note_problem(log, IB_NOT_A_NUMBER);
    else if (!isfinite(value))
        ib_note_problem(log, IB_NOT_FINITE);
    else
        return value;
    return NAN;
}

static bool is_true(struct slice value)
{
    return slice_is(value, "1") || slice_is(value, "true") || slice_is(value, "True");
}

static bool is_false(struct slice value)
{
    return slice_is(value, "0") || slice_is(value, "false") || slice_is(value, "False");
}

static void collect_observation(struct ib_log *log, const struct ib_request *request,
                                const struct ib_event *event)
{
    struct ib_observation *observation = find_observation(log, event->fields[IB_FIELD_KEY]);
    struct ib_sample sample = {
        .written_ns = event->written_ns, .request = request, .structured = event->structured};
    if (slice_is(event->name, "obs_receive")) {
        sample.ms = number_in(log, event, IB_FIELD_TRANSPORT_MS);
        if (!isnan(sample.ms))
            g_array_append_val(observation->transport, sample);
    } else if (slice_is(event->name, "obs_sample") && is_true(event->fields[IB_FIELD_READY])) {
        sample.ms = number_in(log, event, IB_FIELD_AGE_MS);
        if (!isnan(sample.ms) && sample.ms != NO_AGE)
            g_array_append_val(observation->age, sample);
    }
}

bool ib_request_offer(struct ib_request *request, enum ib_point point, enum ib_evidence evidence,
                      struct ib_stamp time)
{
    if (evidence < request->evidence[point] ||
        (evidence == request->evidence[point] && time.ns >= request->time_ns[point]))
        return false;
    request->evidence[point] = evidence;
    request->time_ns[point] = time.ns;
    request->zoneless = (request->zoneless & ~(1U << point)) | (unsigned)time.zoneless << point;
    return true;
}

static void collect_point(struct ib_log *log, struct ib_request *request, enum ib_point point,
                          enum ib_evidence evidence, const struct ib_event *event)
{
    if (ib_request_offer(request, point, evidence, event->time) && point >= IB_FIRST_TIMED_POINT)
        request->reported_ms[point - IB_FIRST_TIMED_POINT] =
            number_in(log, event, point == IB_DECODED ? IB_FIELD_DECODE_MS : IB_FIELD_PUBLISH_MS);
}

static void collect_first_action(struct ib_log *log, struct ib_request *request,
                                 struct ib_event *event)
{
    struct slice end = event->fields[IB_FIELD_PUBLISH_END_NS];
    int64_t end_ns;
    if (slice_to_integer(end, &end_ns) && end_ns > 0)
        event->time = (struct ib_stamp){end_ns, .known = true};
    else if (end.length > 0)
        ib_note_problem(log, IB_BAD_STAMP);
    collect_point(log, request, IB_EXECUTED,
                  event->structured ? IB_FROM_FIRST_ACTION : IB_FROM_PAIRS, event);
}

static void collect_event(struct ib_log *log, struct ib_event *event)
{
    log->events++;
    struct ib_request *request = find_request(log, event->fields[IB_FIELD_REQUEST_ID]);
    if (event->fields[IB_FIELD_KEY].length > 0)
        collect_observation(log, request, event);

    bool ends_span = slice_is(event->name, "span_end");
    if (ends_span || slice_is(event->name, "span_begin")) {
        ib_collect_span_half(log, request, event, ends_span);
    } else if (!request) {
        return;
    } else if (slice_is(event->name, "dispatch_result")) {
        request->reported_failure |= is_false(event->fields[IB_FIELD_SUCCESS]);
    } else if (slice_is(event->name, "first_action_execute")) {
        collect_first_action(log, request, event);
    } else {
        for (enum ib_point point = 0; point < IB_POINT_COUNT; point++)
            if (slice_equal(event->name, ib_point_events[point]))
                collect_point(log, request, point, event->structured ? IB_FROM_JSON : IB_FROM_PAIRS,
                              event);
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
    struct slice own = event->fields[IB_FIELD_TS_NS];
    int64_t own_ns = 0;
    bool bad = (trusts_ts_ns || event->structured) && own.length > 0 &&
               (!slice_to_integer(own, &own_ns) || own_ns < 0);
    event->time = !bad && own_ns > 0 ? (struct ib_stamp){own_ns, .known = true} : written;
    event->written_ns = written.known ? written.ns : event->time.ns;
    if (!event->time.known)
        return bad ? IB_BAD_STAMP : IB_NO_STAMP;
    if (bad)
        ib_note_problem(log, IB_BAD_STAMP);
    learn_zone(log, written, event->time);
    return IB_FINE;
}

void ib_collect_message(struct ib_log *log, struct slice message, struct ib_stamp written,
                        bool trusts_ts_ns)
{
    struct ib_event event;
    enum ib_problem problem;
    if (slice_starts_with(message, IB_STRUCTURED_PREFIX)) {
        struct slice json =
            slice_between(message.text + strlen(IB_STRUCTURED_PREFIX), slice_end(message));
        problem = ib_event_from_json(json, log->json_storage, &event);
    } else {
        problem = ib_event_from_pairs(message, &event);
    }
    if (problem == IB_FINE)
        problem = set_time(log, &event, written, trusts_ts_ns);
    if (problem == IB_FINE) {
        collect_event(log, &event);
    } else {
        log->skipped_lines++;
        ib_note_problem(log, problem);
    }
}
