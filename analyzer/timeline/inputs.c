#include "analyzer/timeline/inputs.h"

/* Keeps the sums below from overflowing. */
static int64_t bounded(int64_t ns)
{
    return CLAMP(ns, -SLICE_INTEGER_LIMIT / 2, SLICE_INTEGER_LIMIT - 1);
}

static char *describe_time(int64_t ns, enum input_clock clock)
{
    if (clock == CLOCK_OF_BOOT || ns < 0)
        return g_strdup_printf("%.3f s", (double)ns / 1e9);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(ns / 1000000000);
    g_autofree char *seconds = g_date_time_format(time, "%F %T");
    return g_strdup_printf("%s.%03d", seconds, (int)(ns / 1000000 % 1000));
}

static char *describe_range(int64_t first_ns, int64_t last_ns, enum input_clock clock)
{
    g_autofree char *first = describe_time(first_ns, clock);
    g_autofree char *last = describe_time(last_ns, clock);
    return g_strdup_printf("from %s to %s %s", first, last,
                           clock == CLOCK_OF_BOOT ? "after boot" : "UTC");
}

static int64_t start_of(const struct trace *trace, uint32_t host, enum input_clock clock)
{
    if (host >= trace->hosts->len)
        return 0;
    return bounded(clock == CLOCK_OF_BOOT ? trace_host(trace, host)->boot_ns
                                          : trace_host(trace, host)->realtime_ns);
}

int64_t input_shift_ns(const struct timeline *timeline, const struct input_times *input,
                       uint32_t host)
{
    int64_t shift_ns = bounded(input->offset_ns) - start_of(timeline->trace, host, input->clock);
    return CLAMP(shift_ns, -SLICE_INTEGER_LIMIT, SLICE_INTEGER_LIMIT - 1);
}

bool check_overlap(const struct timeline *timeline, const struct input_times *input, GError **error)
{
    const struct trace *trace = timeline->trace;
    if (input->host >= trace->hosts->len)
        return fail(error, "%s: the trace has no clock to align %s with", trace->path, input->name);
    int64_t start_ns = start_of(trace, input->host, input->clock),
            offset_ns = bounded(input->offset_ns);
    int64_t shift_ns = input_shift_ns(timeline, input, input->host);
    if (timeline_overlaps_run(timeline, input->first_ns + shift_ns, input->last_ns + shift_ns))
        return true;

    int64_t end_ns = start_ns + (int64_t)MIN(trace->duration_ns, SLICE_INTEGER_LIMIT);
    g_autofree char *run = describe_range(start_ns, end_ns, input->clock);
    g_autofree char *theirs =
        describe_range(input->first_ns + offset_ns, input->last_ns + offset_ns, input->clock);
    return fail(
        error,
        "%s: does not overlap the run: its events are %s%s, and the run is %s. If it is of "
        "this run on another clock, give --clock-offset; %+.3f would make both start together",
        input->name, theirs, offset_ns ? " with the offset" : "", run,
        (double)(start_ns - input->first_ns) / 1e9);
}

uint32_t find_host_named(const struct trace *trace, const char *name)
{
    /* One tool may give the name with its domain, and another without. */
    size_t length = strcspn(name, ".");
    for (uint32_t host = 0; length > 0 && host < trace->hosts->len; host++) {
        const char *known = trace_host(trace, host)->name;
        if (strcmp(known, name) == 0 ||
            (strcspn(known, ".") == length && (!known[length] || !name[length]) &&
             strncmp(known, name, length) == 0))
            return host;
    }
    return TRACE_NONE;
}

void add_track(struct timeline *timeline, const char *group, const char *name, GArray *spans)
{
    g_ptr_array_add(timeline->tracks,
                    on_heap((struct timeline_track){group, g_strdup(name), spans}));
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct timeline_span *)a)->start_ns,
                   ((const struct timeline_span *)b)->start_ns);
}

void sort_tracks(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->tracks->len; i++)
        g_array_sort(((struct timeline_track *)timeline->tracks->pdata[i])->spans, compare_starts);
}
