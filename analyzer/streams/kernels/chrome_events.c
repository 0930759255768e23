/* The events of rocprof v1 and of PyTorch's profiler, which both write Chrome's format. */
#include "analyzer/streams/kernels/reading.h"

enum {
    FIRST_GPU_LANE = 6,
    MICROSECOND_PLACES = 3,
    NO_TIME = -1,
};

const struct json_field chrome_fields[] = JSON_FIELDS(
    JSON_FIELD("ph", CHROME_PHASE), JSON_FIELD("name", CHROME_NAME), JSON_FIELD("pid", CHROME_PID),
    JSON_FIELD("ts", CHROME_TS), JSON_FIELD("dur", CHROME_DUR), JSON_FIELD("cat", CHROME_CATEGORY),
    JSON_OBJECT_FIELD("args", JSON_FIELD("BeginNs", CHROME_ARG_BEGIN_NS),
                      JSON_FIELD("EndNs", CHROME_ARG_END_NS), JSON_FIELD("pid", CHROME_ARG_PID),
                      JSON_FIELD("args", CHROME_ARG_ARGS), JSON_FIELD("kernel", CHROME_ARG_KERNEL),
                      JSON_FIELD("KernelName", CHROME_ARG_KERNEL_NAME),
                      JSON_FIELD("correlation", CHROME_ARG_CORRELATION)));

static const char *const number_names[CHROME_FIELD_COUNT] = {
    [CHROME_PID] = "pid",          [CHROME_TS] = "ts",
    [CHROME_DUR] = "dur",          [CHROME_ARG_BEGIN_NS] = "args.BeginNs",
    [CHROME_ARG_PID] = "args.pid",
};

/* One that is absent is NO_TIME, and a duration too large to hold is the largest. */
static bool get_number(const struct chrome_event *event, enum chrome_field field, int places,
                       int64_t *value, GError **error)
{
    struct slice text = event->fields[field];
    double real;
    *value = NO_TIME;
    if (text.length == 0 || slice_to_scaled(text, places, value))
        return true;
    if (field == CHROME_DUR && slice_to_double(text, &real)) {
        *value = real < 0 ? -SLICE_INTEGER_LIMIT : SLICE_INTEGER_LIMIT;
        return true;
    }
    return fail(error,
                "%s of %.*s should be a number, and is '%.*s'; the limit of a time is 2^62 ns",
                number_names[field], SHOWN(event->fields[CHROME_NAME]), SHOWN(text));
}

static bool get_span(const struct chrome_event *event, int64_t *start_ns, int64_t *ns,
                     GError **error)
{
    bool is_rocprof = event->fields[CHROME_ARG_BEGIN_NS].length > 0;
    if (!get_number(event, is_rocprof ? CHROME_ARG_BEGIN_NS : CHROME_TS,
                    is_rocprof ? 0 : MICROSECOND_PLACES, start_ns, error) ||
        !get_number(event, CHROME_DUR, MICROSECOND_PLACES, ns, error))
        return false;
    /* EndNs is exact, where dur is rounded to microseconds and never below 1. */
    int64_t end_ns;
    if (is_rocprof && slice_to_scaled(event->fields[CHROME_ARG_END_NS], 0, &end_ns))
        *ns = end_ns - *start_ns;
    else if (event->fields[CHROME_DUR].length == 0)
        *start_ns = NO_TIME;
    return true;
}

static void add_call(struct kernel_reading *reading, const struct chrome_event *event,
                     struct kernel_run call)
{
    if (call.pid < 0)
        call.call_start_ns = NO_TIME;
    call.call_place = reading->next_place;
    reading->next_place += reading->spool ? launch_spool_add(reading->spool, event) : 1;
    reading_add_call(reading, call, event->fields[CHROME_NAME]);
}

static bool is_hip_launch(struct slice name)
{
    return slice_is(name, "hipLaunchKernel") || slice_is(name, "hipExtLaunchKernel") ||
           slice_is(name, "hipModuleLaunchKernel") || slice_is(name, "hipExtModuleLaunchKernel");
}

static bool take_rocprof_call(struct kernel_reading *reading, const struct chrome_event *event,
                              GError **error)
{
    struct kernel_run call = {
        .surely_launches = true,
        .kernel =
            reading_kernel(reading, kernel_name_in_arguments(event->fields[CHROME_ARG_ARGS]))};
    reading->marks->data[call.kernel] |= NAME_LAUNCHED | NAME_LISTED;
    if (reading->spool && !(reading->marks->data[call.kernel] & NAME_WANTED))
        return true;
    int64_t ignored;
    if (!get_number(event, CHROME_ARG_PID, 0, &call.pid, error) ||
        !get_span(event, &call.call_start_ns, &call.call_ns, error) ||
        !get_number(event, CHROME_TS, 0, &ignored, error))
        return false;
    add_call(reading, event, call);
    return true;
}

static bool take_rocprof_event(struct kernel_reading *reading, const struct chrome_event *event,
                               GError **error)
{
    struct slice name = event->fields[CHROME_NAME];
    if (is_hip_launch(name))
        return take_rocprof_call(reading, event, error);
    int64_t lane;
    /* "<barrier packet>" and its like share the GPU lanes. */
    if (reading->spool || event->fields[CHROME_ARG_ARGS].length > 0 ||
        !slice_to_scaled(event->fields[CHROME_PID], 0, &lane) || lane < FIRST_GPU_LANE ||
        slice_starts_with(name, "<"))
        return true;
    struct kernel_run run = {.kernel = reading_kernel(reading, name),
                             .device = MIN(lane - FIRST_GPU_LANE, UINT16_MAX),
                             .is_from_hsa = event->fields[CHROME_ARG_KERNEL_NAME].length > 0};
    if (!get_number(event, CHROME_ARG_PID, 0, &run.pid, error) ||
        !get_span(event, &run.gpu_start_ns, &run.gpu_ns, error))
        return false;
    reading_add_execution(reading, run);
    return true;
}

static uint64_t correlation_of(const struct chrome_event *event, uint64_t otherwise)
{
    int64_t number;
    return slice_to_scaled(event->fields[CHROME_ARG_CORRELATION], 0, &number) && number >= 0
               ? (uint64_t)number
               : otherwise;
}

static bool take_kineto_execution(struct kernel_reading *reading, const struct chrome_event *event,
                                  GError **error)
{
    struct kernel_run run = {.pid = KERNEL_NO_PID,
                             .pairing_key = correlation_of(event, UINT64_MAX),
                             .kernel = reading_kernel(reading, event->fields[CHROME_NAME])};
    int64_t device;
    if (slice_to_scaled(event->fields[CHROME_PID], 0, &device))
        run.device = CLAMP(device, 0, UINT16_MAX);
    if (!get_span(event, &run.gpu_start_ns, &run.gpu_ns, error))
        return false;
    reading_add_execution(reading, run);
    return true;
}

/* Any runtime call may turn out to be a launch, once its execution has been seen. */
static bool take_kineto_call(struct kernel_reading *reading, const struct chrome_event *event,
                             GError **error)
{
    struct slice name = event->fields[CHROME_NAME], kernel = event->fields[CHROME_ARG_KERNEL];
    struct kernel_run call = {.pairing_key = correlation_of(event, INT64_MAX),
                              .surely_launches = kernel.length > 0 ||
                                                 slice_find(name, "LaunchKernel") ||
                                                 slice_find(name, "LaunchCooperativeKernel")};
    call.kernel = call.surely_launches ? reading_kernel(reading, kernel) : 0;
    GError **wanted_error = call.surely_launches ? error : NULL;
    if (!get_span(event, &call.call_start_ns, &call.call_ns, wanted_error) ||
        !get_number(event, CHROME_PID, 0, &call.pid, wanted_error)) {
        if (call.surely_launches)
            return false;
        call.call_start_ns = NO_TIME;
    }
    add_call(reading, event, call);
    return true;
}

static void take_cpu_work(struct kernel_reading *reading, const struct chrome_event *event,
                          bool is_range)
{
    struct kernel_trace *trace = reading->trace;
    struct slice name = event->fields[CHROME_NAME];
    struct annotated_range range;
    if (!get_span(event, &range.start_ns, &range.ns, NULL) || range.start_ns < 0 ||
        !is_possible_duration(range.ns)) {
        if (is_range)
            reading_note_loss(reading, LOSS_OTHER_TIME, "%.*s in %s", SHOWN(name), reading->file);
        return;
    }
    trace->first_cpu_ns = MIN(trace->first_cpu_ns, range.start_ns);
    trace->last_cpu_ns = MAX(trace->last_cpu_ns, range.start_ns + range.ns);
    if (!is_range)
        return;
    get_number(event, CHROME_PID, 0, &range.pid, NULL);
    range.name = names_number(&trace->range_names, slice_assign(reading->scratch, name));
    g_array_append_val(trace->ranges, range);
}

/* The capitalised categories are those of PyTorch before 1.13. */
static bool is_kernel_category(struct slice category)
{
    return slice_is(category, "kernel") || slice_is(category, "Kernel");
}

bool is_gpu_category(struct slice category)
{
    return is_kernel_category(category) || slice_is(category, "cuda_runtime") ||
           slice_is(category, "cuda_driver") || slice_is(category, "Runtime");
}

bool chrome_take_event(struct kernel_reading *reading, const struct chrome_event *event,
                       struct chrome_findings *saw, GError **error)
{
    struct slice category = event->fields[CHROME_CATEGORY], name = event->fields[CHROME_NAME];
    if (event->fields[CHROME_ARG_BEGIN_NS].length > 0) {
        saw->rocprof = true;
        return take_rocprof_event(reading, event, error);
    }
    if (event->fields[CHROME_DUR].length == 0 && !slice_is(event->fields[CHROME_PHASE], "X"))
        return true;
    if (is_gpu_category(category)) {
        saw->kineto = true;
        return (is_kernel_category(category) ? take_kineto_execution
                                             : take_kineto_call)(reading, event, error);
    }
    bool is_range = slice_is(category, "user_annotation");
    if (is_range || slice_is(category, "cpu_op") || slice_is(category, "Operator")) {
        saw->kineto = true;
        take_cpu_work(reading, event, is_range || slice_starts_with(name, "ProfilerStep#"));
    }
    saw->foreign_launch |= is_hip_launch(name);
    saw->other = true;
    return true;
}
