/* Gathers the calls and executions of one source at a time. */
#include "analyzer/streams/kernels/reading.h"

#define UNKNOWN_KERNEL "(unknown kernel)"
#define WEEK_NS (INT64_C(7) * 24 * 3600 * 1000000000)

uint32_t reading_kernel(struct kernel_reading *reading, struct slice name)
{
    name = kernel_name_trimmed(name);
    const char *text = name.length > 0 ? slice_assign(reading->scratch, name) : UNKNOWN_KERNEL;
    uint32_t kernel = names_number(&reading->trace->names, text);
    if (kernel == reading->marks->len) {
        bool is_wanted = !reading->wanted || (name.length > 0 && strstr(text, reading->wanted));
        g_byte_array_append(reading->marks, &(uint8_t){is_wanted ? NAME_WANTED : 0}, 1);
    }
    return kernel;
}

bool is_possible_duration(int64_t ns)
{
    return ns >= 0 && ns <= WEEK_NS;
}

void reading_add_call(struct kernel_reading *reading, struct kernel_run call, struct slice name)
{
    bool launches = call.surely_launches || slice_find(name, "Launch");
    enum kernel_loss loss = !launches                 ? LOSS_OTHER_TIME
                            : call.call_start_ns >= 0 ? LOSS_DURATION
                                                      : LOSS_GPU_TIME;
    if (call.call_start_ns < 0 || !is_possible_duration(call.call_ns)) {
        reading_note_loss(reading, loss, "%.*s in %s", SHOWN(name), reading->file);
        call.call_ns = 0;
    }
    call.has_call = true;
    if (call.call_start_ns >= 0)
        g_array_append_val(reading->calls, call);
}

/* One that is dropped stays for now, since it may be all that names its launch's kernel. */
void reading_add_execution(struct kernel_reading *reading, struct kernel_run execution)
{
    execution.has_execution = execution.gpu_start_ns >= 0 && is_possible_duration(execution.gpu_ns);
    if (!execution.has_execution) {
        if (execution.gpu_start_ns < 0)
            reading_note_loss(reading, LOSS_GPU_TIME, "an execution in %s", reading->file);
        else
            reading_note_loss(reading, LOSS_DURATION, "an execution of %s%s in %s",
                              execution.gpu_ns < 0 ? "minus " : "",
                              human_duration(fabs((double)execution.gpu_ns) / 1e9).text,
                              reading->file);
        execution.gpu_start_ns = MAX(execution.gpu_start_ns, 0);
        execution.gpu_ns = 0;
    }
    reading->has_sorted_executions = false;
    g_array_append_val(reading->trace->runs, execution);
}

static bool surely_launches(struct slice function)
{
    return (slice_find(function, "Launch") && slice_find(function, "Kernel")) ||
           slice_is(function, "hipLaunchByPtr");
}

static int compare_key_with_run(const void *key, const void *run)
{
    return COMPARE(*(const uint64_t *)key, ((const struct kernel_run *)run)->pairing_key);
}

/* A graph's launch, and a hipMemset that a kernel carries out, show only by their executions. */
bool reading_wants_call(struct kernel_reading *reading, struct slice function, uint64_t key)
{
    size_t count;
    struct kernel_run *executions = reading_executions(reading, &count);
    if (!reading->has_sorted_executions)
        sort_by_pairing_key(executions, count);
    reading->has_sorted_executions = true;
    return surely_launches(function) ||
           (executions &&
            bsearch(&key, executions, count, sizeof *executions, compare_key_with_run));
}

void reading_add_hip_call(struct kernel_reading *reading, struct kernel_run call,
                          struct slice function)
{
    if (!reading_wants_call(reading, function, call.pairing_key))
        return;
    uint32_t number =
        names_number(&reading->trace->functions, slice_assign(reading->scratch, function));
    call.function = MIN(number, UINT16_MAX);
    call.surely_launches = surely_launches(function);
    call.kernel = reading_kernel(reading, (struct slice){"", 0});
    call.call_place = reading->next_place++;
    reading_add_call(reading, call, function);
}

/* Keeps the wanted kernels' runs. */
static void keep_runs(struct kernel_reading *reading)
{
    struct kernel_trace *trace = reading->trace;
    size_t count, kept = 0;
    struct kernel_run *runs = reading_executions(reading, &count);
    for (size_t i = 0; i < count; i++) {
        if (!runs[i].has_call && !runs[i].has_execution)
            continue;
        runs[i].source = trace->source_hosts->len;
        reading->marks->data[runs[i].kernel] |= NAME_LISTED;
        if (reading->marks->data[runs[i].kernel] & NAME_WANTED)
            runs[kept++] = runs[i];
    }
    g_array_set_size(trace->runs, reading->first_run += kept);
}

bool reading_end_source(struct kernel_reading *reading, enum kernel_format format, const char *host,
                        GError **error)
{
    struct kernel_trace *trace = reading->trace;
    GPtrArray *hosts = trace->source_hosts;
    if (hosts->len > 0 && trace->format != format)
        return fail(error, "this is from %s, and what came before is from %s; keep them apart",
                    kernel_profilers[format], kernel_profilers[trace->format]);
    if (hosts->len > UINT16_MAX)
        return fail(error, "there are more ranks than the limit of %d", UINT16_MAX + 1);
    trace->format = format;
    reading_pair(reading, format);
    keep_runs(reading);
    g_array_set_size(reading->calls, 0);
    g_ptr_array_add(hosts, g_strdup(host ? host : ""));
    return true;
}
