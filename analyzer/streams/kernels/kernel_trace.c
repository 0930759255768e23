#include "analyzer/streams/kernels/reading.h"

#define INCOMPLETE ", so the totals are incomplete"

const char *const kernel_profilers[] = {"rocprof", "pytorch", "rocprofv3"};

static const struct {
    const char *start, *what;
} signatures[] = {
    {"NVIDIA Tegra", "an Nsight Systems report"},
    {"NVR", "an Nsight Compute report"},
    {"\"Index\",", "rocprof's CSV"},
    {"Index,", "rocprof's CSV"},
    {"\"Name\",", "a profiler's CSV of statistics"},
    {"Dispatch_ID,", "rocprofv2's CSV"},
    {"pid,BeginNs,", "the CSV that this command writes"},
    {"\x89HDF", "an HDF5 file"},
    {"\177ELF", "a program"},
    {"<", "XML or HTML"},
};

static const struct {
    const char *noun, *what_happened;
} loss_texts[LOSS_COUNT] = {
    [LOSS_OTHER_EVENT] = {"event",
                          "skipped, for not being valid JSON; none is a launch or a kernel"},
    [LOSS_OTHER_TIME] =
        {"time", "dropped, for being missing or impossible; none is of a launch or a kernel"},
    [LOSS_GPU_EVENT] =
        {"event", "skipped, for not being valid JSON; a launch or a kernel may be lost" INCOMPLETE},
    [LOSS_GPU_TIME] = {"event",
                       "left out, for lacking a start, a duration or a process" INCOMPLETE},
    [LOSS_DURATION] = {"impossible duration",
                       "dropped, for being negative or over 7 days" INCOMPLETE},
};

bool fail_other_format(const char *file, const char *what, GError **error)
{
    return fail(error,
                "%s: this is %s. The formats read are rocprofv3's database, JSON and CSV, and the "
                "JSON of rocprof v1 --hip-trace and of the PyTorch profiler",
                file, what);
}

static const char *format_by_start(struct slice start)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (slice_starts_with(start, signatures[i].start))
            return signatures[i].what;
    /* A Perfetto trace opens with the tag 0x0a, which is also a line end, and then turns binary. */
    for (size_t i = 1; i < start.length && start.text[0] == '\n'; i++)
        if (g_ascii_iscntrl(start.text[i]) && !g_ascii_isspace(start.text[i]))
            return "a Perfetto or other protobuf trace";
    return NULL;
}

static bool may_be_json(struct slice start)
{
    for (size_t i = 0; i < start.length; i++)
        if (!g_ascii_isspace(start.text[i]))
            return start.text[i] == '{' || start.text[i] == '[';
    return true;
}

static bool read_file(struct kernel_reading *reading, const char *path, GError **error)
{
    g_autoptr(Input) input = input_open(path, error);
    if (!input)
        return false;
    g_ptr_array_add(reading->trace->files, g_strdup(path));
    reading->file = input_name(input);
    struct slice start = input_start(input);
    if (slice_starts_with(start, "SQLite format 3"))
        return read_rocpd(reading, path, error);
    if (format_by_start(start))
        return fail_other_format(reading->file, format_by_start(start), error);
    return (may_be_json(start) ? read_kernel_json : read_rocprofv3_csv)(reading, input, error);
}

static bool read_path(struct kernel_reading *reading, const char *path, GError **error)
{
    if (strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_file(reading, path, error);
    g_autoptr(GPtrArray) files = kernel_files_in(path, reading->trace->warnings, error);
    for (guint i = 0; files && i < files->len; i++)
        if (!read_file(reading, files->pdata[i], error))
            return false;
    return files != NULL;
}

static void add_warnings(const struct kernel_reading *reading)
{
    struct kernel_trace *trace = reading->trace;
    for (enum kernel_loss loss = 0; loss < LOSS_COUNT; loss++) {
        uint64_t count = reading->losses[loss].count;
        if (count == 0)
            continue;
        trace->is_incomplete |= loss >= LOSS_FIRST_IN_TOTALS;
        strings_add(trace->warnings, "%" PRIu64 " %s%s %s (%s%s)", count, loss_texts[loss].noun,
                    plural(count), loss_texts[loss].what_happened, count > 1 ? "first: " : "",
                    reading->losses[loss].first_place);
    }
}

static int compare_start_and_process(const void *left, const void *right)
{
    const struct kernel_run *a = left, *b = right;
    int order = COMPARE(kernel_run_start_ns(a), kernel_run_start_ns(b)) ?: COMPARE(a->pid, b->pid);
    return order ?: COMPARE(a->call_place, b->call_place);
}

static void finish(const struct kernel_reading *reading)
{
    struct kernel_trace *trace = reading->trace;
    g_array_sort(trace->runs, compare_start_and_process);
    for (guint i = 0; i < reading->marks->len; i++)
        trace->kernel_count += (reading->marks->data[i] & NAME_LISTED) != 0;
    const char *named = NULL;
    FOR_EACH_POINTER(const char, host, trace->source_hosts) {
        trace->has_several_clocks |= named && *host && strcmp(host, named) != 0;
        named = *host ? host : named;
    }
    add_warnings(reading);
}

struct kernel_trace *kernel_trace_read(const char *path, const char *wanted, FILE *spool,
                                       GError **error)
{
    g_autoptr(KernelTrace) trace = on_heap((struct kernel_trace){
        .names = names_new(),
        .functions = names_new(),
        .range_names = names_new(),
        .runs = array_of(struct kernel_run),
        .ranges = array_of(struct annotated_range),
        .first_cpu_ns = INT64_MAX,
        .last_cpu_ns = INT64_MIN,
        .source_hosts = pointers_freed_by(g_free),
        .files = pointers_freed_by(g_free),
        .warnings = pointers_freed_by(g_free),
    });
    struct kernel_reading reading = {.trace = trace,
                                     .wanted = wanted,
                                     .spool = spool,
                                     .marks = g_byte_array_new(),
                                     .scratch = g_string_new(NULL),
                                     .calls = array_of(struct kernel_run)};
    bool read = read_path(&reading, path, error);
    if (read)
        finish(&reading);
    for (enum kernel_loss loss = 0; loss < LOSS_COUNT; loss++)
        g_free(reading.losses[loss].first_place);
    g_string_free(reading.scratch, true);
    free_all(reading.marks, reading.calls);
    return read ? g_steal_pointer(&trace) : NULL;
}

void kernel_trace_free(struct kernel_trace *trace)
{
    names_clear(&trace->names);
    names_clear(&trace->functions);
    names_clear(&trace->range_names);
    free_all(trace->runs, trace->ranges, trace->source_hosts, trace->files, trace->warnings, trace);
}
