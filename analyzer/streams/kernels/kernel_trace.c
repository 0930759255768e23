#include "analyzer/streams/kernels/reading.h"

#define UNKNOWN_KERNEL "(unknown kernel)"

enum {
    FIRST_GPU_LANE = 6,
    MICROSECOND_PLACES = 3,
    SHOWN_VALUE_LENGTH = 40,
};

struct reader {
    struct kernel_trace *trace;
    const char *source, *wanted;
    FILE *spool;
    uint64_t next_place;
    GArray *is_wanted; /* for each kernel */
    GString *scratch;
    GArray *calls, *executions;
    bool saw_rocprof, saw_kineto, saw_other, saw_foreign_launch, saw_bad_call;
};

static uint32_t intern_kernel(struct reader *reader, struct slice name)
{
    name = kernel_name_trimmed(name);
    const char *text = name.length > 0 ? slice_assign(reader->scratch, name) : UNKNOWN_KERNEL;
    uint32_t kernel = names_number(&reader->trace->names, text);
    if (kernel == reader->is_wanted->len)
        array_add(reader->is_wanted,
                  (bool)(!reader->wanted || (name.length > 0 && strstr(text, reader->wanted))));
    return kernel;
}

static bool get_number(const struct chrome_event *event, enum chrome_field field, int places,
                       int64_t *value, GError **error)
{
    struct slice text = event->fields[field], name = event->fields[CHROME_NAME];
    if (slice_to_scaled(text, places, value) && *value >= 0)
        return true;
    return fail(
        error,
        "%s%s of %.*s should be a number from 0 up, and is '%.*s'; the limit of a time is 2^62 ns",
        field >= CHROME_FIRST_ARGUMENT ? "args." : "", chrome_field_keys[field].text,
        (int)MIN(name.length, SHOWN_VALUE_LENGTH), name.text,
        (int)MIN(text.length, SHOWN_VALUE_LENGTH), text.text);
}

static void add_call(struct reader *reader, const struct chrome_event *event,
                     struct kernel_run call)
{
    call.has_call = true;
    call.call_place = reader->next_place;
    reader->next_place += reader->spool ? launch_spool_add(reader->spool, event) : 1;
    g_array_append_val(reader->calls, call);
}

static bool is_hip_launch(struct slice name)
{
    return slice_is(name, "hipLaunchKernel") || slice_is(name, "hipExtLaunchKernel") ||
           slice_is(name, "hipModuleLaunchKernel") || slice_is(name, "hipExtModuleLaunchKernel");
}

/* EndNs is exact, where dur is rounded to microseconds. */
static bool get_rocprof_span(const struct chrome_event *event, int64_t *start_ns, int64_t *ns,
                             GError **error)
{
    int64_t end_ns;
    if (!get_number(event, CHROME_ARG_BEGIN_NS, 0, start_ns, error) ||
        !get_number(event, CHROME_DUR, MICROSECOND_PLACES, ns, error))
        return false;
    if (slice_to_scaled(event->fields[CHROME_ARG_END_NS], 0, &end_ns) && end_ns >= *start_ns)
        *ns = end_ns - *start_ns;
    return true;
}

static bool take_rocprof_event(struct reader *reader, const struct chrome_event *event,
                               GError **error)
{
    struct slice name = event->fields[CHROME_NAME];
    bool is_call = is_hip_launch(name);
    int64_t lane = 0, ignored;
    /* "<barrier packet>" and its like share the GPU lanes. */
    if (!is_call &&
        (!slice_to_scaled(event->fields[CHROME_PID], 0, &lane) || lane < FIRST_GPU_LANE ||
         slice_starts_with(name, "<") || event->fields[CHROME_ARG_ARGS].length > 0))
        return true;
    struct kernel_run run = {.pid = KERNEL_NO_PID, .surely_launches = is_call};
    run.kernel = intern_kernel(
        reader, is_call ? kernel_name_in_arguments(event->fields[CHROME_ARG_ARGS]) : name);
    if (!reader->is_wanted->data[run.kernel])
        return true;
    if ((is_call || event->fields[CHROME_ARG_PID].length > 0) &&
        !get_number(event, CHROME_ARG_PID, 0, &run.pid, error))
        return false;
    run.pairing_key = (uint64_t)run.pid << 32 | run.kernel;

    if (is_call) {
        if (!get_rocprof_span(event, &run.call_start_ns, &run.call_ns, error) ||
            !get_number(event, CHROME_TS, 0, &ignored, error))
            return false;
        add_call(reader, event, run);
        return true;
    }
    run.has_execution = true;
    run.device = (int32_t)MIN(lane - FIRST_GPU_LANE, INT32_MAX);
    if (!get_rocprof_span(event, &run.gpu_start_ns, &run.gpu_ns, error))
        return false;
    g_array_append_val(reader->executions, run);
    return true;
}

static bool take_kineto_execution(struct reader *reader, const struct chrome_event *event,
                                  GError **error)
{
    struct kernel_run run = {.has_execution = true,
                             .pid = KERNEL_NO_PID,
                             .pairing_key = UINT64_MAX,
                             .kernel = intern_kernel(reader, event->fields[CHROME_NAME])};
    int64_t number;
    if (slice_to_scaled(event->fields[CHROME_ARG_CORRELATION], 0, &number) && number >= 0)
        run.pairing_key = number;
    if (slice_to_scaled(event->fields[CHROME_PID], 0, &number))
        run.device = (int32_t)CLAMP(number, 0, INT32_MAX);
    if (!get_number(event, CHROME_TS, MICROSECOND_PLACES, &run.gpu_start_ns, error) ||
        !get_number(event, CHROME_DUR, MICROSECOND_PLACES, &run.gpu_ns, error))
        return false;
    g_array_append_val(reader->executions, run);
    return true;
}

/* Any runtime call may turn out to be a launch, once its execution has been seen. */
static bool take_kineto_call(struct reader *reader, const struct chrome_event *event,
                             GError **error)
{
    struct slice name = event->fields[CHROME_NAME], kernel = event->fields[CHROME_ARG_KERNEL];
    struct kernel_run run = {.surely_launches = kernel.length > 0 ||
                                                slice_find(name, "LaunchKernel") ||
                                                slice_find(name, "LaunchCooperativeKernel")};
    int64_t correlation;
    if (!slice_to_scaled(event->fields[CHROME_ARG_CORRELATION], 0, &correlation) || correlation < 0)
        correlation = INT64_MAX; /* which no execution has */
    run.pairing_key = correlation;
    run.kernel = run.surely_launches ? intern_kernel(reader, kernel) : 0;
    GError **wanted_error = run.surely_launches ? error : NULL;
    if (!get_number(event, CHROME_TS, MICROSECOND_PLACES, &run.call_start_ns, wanted_error) ||
        !get_number(event, CHROME_DUR, MICROSECOND_PLACES, &run.call_ns, wanted_error) ||
        !get_number(event, CHROME_PID, 0, &run.pid, wanted_error)) {
        if (!run.surely_launches && !reader->saw_bad_call && correlation != INT64_MAX)
            print_warning("%s: calls that lack a ts, dur or pid are left out, and any kernels of "
                          "theirs have no launch; the first is %.*s",
                          reader->source, (int)MIN(name.length, SHOWN_VALUE_LENGTH), name.text);
        reader->saw_bad_call |= correlation != INT64_MAX;
        return !run.surely_launches;
    }
    add_call(reader, event, run);
    return true;
}

static bool take_event(void *context, const struct chrome_event *event, GError **error)
{
    struct reader *reader = context;
    struct slice category = event->fields[CHROME_CATEGORY];
    if (event->fields[CHROME_ARG_BEGIN_NS].length > 0) {
        reader->saw_rocprof = true;
        return take_rocprof_event(reader, event, error);
    }
    if (event->fields[CHROME_DUR].length == 0)
        return true;
    /* The capitalised categories are those of PyTorch before 1.13. */
    if (slice_is(category, "kernel") || slice_is(category, "Kernel")) {
        reader->saw_kineto = true;
        return take_kineto_execution(reader, event, error);
    }
    if (slice_is(category, "cuda_runtime") || slice_is(category, "cuda_driver") ||
        slice_is(category, "Runtime")) {
        reader->saw_kineto = true;
        return take_kineto_call(reader, event, error);
    }
    reader->saw_kineto |= slice_is(category, "cpu_op");
    reader->saw_foreign_launch |= is_hip_launch(event->fields[CHROME_NAME]);
    reader->saw_other = true;
    return true;
}

/* What the file is, if it is not one of the two formats; else NULL. */
static const char *other_format(const struct reader *reader, const struct chrome_header *header)
{
    if (!header->has_events)
        return header->other_format ? header->other_format : "JSON with no traceEvents";
    if (reader->saw_rocprof && reader->saw_kineto)
        return "a mix of rocprof and PyTorch events, whose clocks differ";
    if (reader->saw_kineto || header->has_kineto_keys)
        return NULL;
    if (reader->saw_foreign_launch)
        return "a trace whose HIP launches have no args.BeginNs, as from rocprofv2 or rocprofv3";
    return reader->saw_other && !reader->saw_rocprof ? "a Chrome-format trace from another tool"
                                                     : NULL;
}

static int compare_start_and_process(const void *left, const void *right)
{
    const struct kernel_run *a = left, *b = right;
    int order = COMPARE(kernel_run_start_ns(a), kernel_run_start_ns(b)) ?: COMPARE(a->pid, b->pid);
    return order ?: COMPARE(a->call_place, b->call_place);
}

static void build_runs(struct reader *reader, int64_t base_time_ns)
{
    struct kernel_trace *trace = reader->trace;
    trace->format = reader->saw_rocprof ? KERNELS_ROCPROF : KERNELS_KINETO;
    kernel_runs_pair(reader->calls, reader->executions, trace->format, trace->runs);
    size_t kept = 0;
    for (size_t i = 0; i < trace->runs->len; i++) {
        struct kernel_run run = *kernel_trace_run(trace, i);
        if (trace->format == KERNELS_KINETO) {
            run.call_start_ns = MIN(run.call_start_ns + base_time_ns, SLICE_INTEGER_LIMIT);
            run.gpu_start_ns = MIN(run.gpu_start_ns + base_time_ns, SLICE_INTEGER_LIMIT);
        }
        if (reader->is_wanted->data[run.kernel])
            *kernel_trace_run(trace, kept++) = run;
    }
    g_array_set_size(trace->runs, kept);
    g_array_sort(trace->runs, compare_start_and_process);
}

struct kernel_trace *kernel_trace_read(struct input *input, const char *wanted, FILE *spool,
                                       GError **error)
{
    g_autoptr(KernelTrace) trace = g_new0(struct kernel_trace, 1);
    trace->names = names_new();
    trace->runs = array_of(struct kernel_run);
    g_autoptr(GArray) is_wanted = array_of(bool);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GArray) calls = array_of(struct kernel_run);
    g_autoptr(GArray) executions = array_of(struct kernel_run);
    struct reader reader = {trace, input_name(input),       wanted, spool, 0, is_wanted, scratch,
                            calls, .executions = executions};
    struct chrome_header header;
    if (!chrome_events_read(input, spool != NULL, take_event, &reader, &header, error))
        return NULL;
    const char *other = other_format(&reader, &header);
    if (other)
        return fail_null(error,
                         "%s: this is %s. The formats read are the JSON of rocprof v1 --hip-trace "
                         "and of the PyTorch profiler",
                         input_name(input), other);
    build_runs(&reader, header.base_time_ns);
    return g_steal_pointer(&trace);
}

void kernel_trace_free(struct kernel_trace *trace)
{
    names_clear(&trace->names);
    free_all(trace->runs, trace);
}
