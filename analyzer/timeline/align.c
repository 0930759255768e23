#include "analyzer/timeline/align.h"

#include "analyzer/base/error.h"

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

bool timeline_align(const struct timeline *timeline, const struct input_times *input,
                    int64_t *shift_ns, GError **error)
{
    const struct trace *trace = timeline->trace;
    if (input->host >= trace->hosts->len)
        return fail(error, "%s: the trace has no clock to align %s with", trace->path, input->name);
    const struct trace_host *host = trace_host(trace, input->host);
    int64_t start_ns = bounded(input->clock == CLOCK_OF_BOOT ? host->boot_ns : host->realtime_ns);
    int64_t offset_ns = bounded(input->offset_ns);
    *shift_ns = CLAMP(offset_ns - start_ns, -SLICE_INTEGER_LIMIT, SLICE_INTEGER_LIMIT - 1);
    if (timeline_overlaps_run(timeline, input->first_ns + *shift_ns, input->last_ns + *shift_ns))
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
