#include "analyzer/metrics/metric.h"

static double ratio(uint64_t bytes, uint64_t unique_bytes)
{
    return unique_bytes ? (double)bytes / (double)unique_bytes : NAN;
}

/* Using a buffer does not repeat the read that filled it, so the two are measured apart. */
static double counts_reread_factor(const struct report_counts *counts)
{
    if (!counts->filled_bytes)
        return ratio(report_bytes(counts), counts->unique_bytes);
    return fmax(ratio(counts->filled_bytes, counts->unique_bytes),
                ratio(report_bytes(counts) - counts->filled_bytes, counts->covered_bytes));
}

static double all_bytes(const struct report_counts *counts)
{
    return (double)report_bytes(counts);
}

static bool trace_is_timed(const struct trace *trace)
{
    return trace->is_timed;
}

static bool trace_counts_disk(const struct trace *trace)
{
    return trace->counts_disk;
}

static bool trace_records_requests(const struct trace *trace)
{
    return trace->records_requests;
}

#define METRIC_ROW(name, counted, amount, ...) {#name, __VA_ARGS__},

// clang-format off
const struct metric METRICS[] = {
    ROW_METRICS(METRIC_ROW)
    {"bytes", UNIT_BYTES, ADDS_ALWAYS, .derive = all_bytes, .basis = "read_bytes"},
    {METRIC_TIME, .unit = UNIT_NANOSECONDS, .asked_by = ASKED_AS_TIME},
    {METRIC_PRESENT, .unit = UNIT_COUNT},
    {"launches", UNIT_COUNT, ADDS_ALWAYS, .gated_in = "kernels"},
    {"launch_ns", UNIT_NANOSECONDS, .addition = ADDS_ALWAYS},
    {"gpu_ns", UNIT_NANOSECONDS, ADDS_ALWAYS, .gated_in = "kernels"},
    {"mean_gpu_ns", .unit = UNIT_NANOSECONDS},
    {"skew_ns", .unit = UNIT_NANOSECONDS},
    {"p50_ms", UNIT_MILLISECONDS, .gated_in = "ib-trace"},
    {"p95_ms", UNIT_MILLISECONDS, .gated_in = "ib-trace"},
    {"p99_ms", .unit = UNIT_MILLISECONDS},
    {"max_ms", .unit = UNIT_MILLISECONDS},
    {"mean_ms", .unit = UNIT_MILLISECONDS},
    {"count", .unit = UNIT_COUNT},
    {"failed", UNIT_COUNT, .gated_in = "ib-trace"},
    {"unfinished", UNIT_COUNT, .gated_in = "ib-trace"},
    {0},
};
// clang-format on

const struct metric *metric_named(const char *name)
{
    const struct metric *metric = METRICS;
    while (metric->name && !metric_is(metric->name, name))
        metric++;
    return metric;
}

bool metric_applies(const struct metric *metric, const struct trace *trace,
                    const struct report_counts *counts)
{
    return (metric->need != NEEDS_LAYOUT || counts->has_layout) &&
           (metric->need != NEEDS_BUFFERS || trace->buffers->len);
}

static struct cell whole_cell(enum metric_unit unit, uint64_t value)
{
    return unit == UNIT_BYTES         ? cell_bytes(value)
           : unit == UNIT_NANOSECONDS ? cell_nanoseconds(value)
                                      : cell_count(value);
}

bool counts_hold(const struct report_counts *counts, const struct trace *trace, unsigned metric)
{
    return !(counts->unknown >> metric & 1) &&
           (!METRICS[metric].is_held || METRICS[metric].is_held(trace));
}

struct cell counts_cell(const struct report_counts *counts, const struct trace *trace,
                        unsigned metric)
{
    const struct metric *row = &METRICS[metric];
    if (!counts_hold(counts, trace, metric))
        return cell_null();
    if (!row->derive)
        return whole_cell(row->unit, counts->of[metric]);
    double value = row->derive(counts);
    if (row->unit != UNIT_RATIO || isnan(value))
        return metric_cell(row->name, value);
    return cell_styled(cell_ratio(value), value >= 2 ? STYLE_WARNING : STYLE_PLAIN);
}

bool metric_is_tally(const char *metric)
{
    return metric_named(metric)->addition != ADDS_NEVER;
}

bool metric_rests_on_layouts(const char *metric)
{
    enum metric_need need = metric_named(metric)->need;
    return need == NEEDS_LAYOUT || need == NEEDS_CLIENT;
}

bool metric_adds_up(const char *metric, const char *key)
{
    enum metric_addition needed = ADDS_ALWAYS;

    if (strcmp(key, "file") == 0)
        needed = ADDS_OVER_FILES;
    else if (strcmp(key, "object") == 0 || strcmp(key, "structure") == 0)
        needed = ADDS_OVER_PLACES;
    return metric_named(metric)->addition >= needed;
}

struct cell metric_cell(const char *metric, double value)
{
    enum metric_unit unit = metric_named(metric)->unit;
    bool is_whole = value >= 0 && value < 0x1p64 && value == floor(value);

    if (isnan(value))
        return cell_null();
    if (is_whole && (unit == UNIT_COUNT || unit == UNIT_BYTES || unit == UNIT_NANOSECONDS))
        return whole_cell(unit, (uint64_t)value);
    return cell_real(value);
}

struct cell metric_human_cell(const char *metric, double value)
{
    enum metric_unit unit = metric_named(metric)->unit;

    if ((unit == UNIT_MILLISECONDS || unit == UNIT_NANOSECONDS) && !isnan(value))
        return cell_seconds(value / (unit == UNIT_MILLISECONDS ? 1e3 : 1e9));
    return metric_cell(metric, value);
}

char *metric_format(const char *metric, double value)
{
    GString *text = g_string_new(NULL);

    cell_append_human(text, metric_human_cell(metric, value), escape_utf8);
    return g_string_free(text, false);
}

bool metric_parse_value(const char *metric, const char *text, double *value, GError **error)
{
    enum metric_unit unit = metric_named(metric)->unit;
    uint64_t bytes;

    if (parse_number(text, value, NULL))
        return true;
    if (unit == UNIT_BYTES) {
        if (!parse_size(text, &bytes, error))
            return false;
        *value = (double)bytes;
        return true;
    }
    if (unit != UNIT_MILLISECONDS && unit != UNIT_NANOSECONDS)
        return parse_number(text, value, error);
    if (!parse_duration(text, value, error))
        return false;
    *value *= unit == UNIT_NANOSECONDS ? 1e9 : 1e3;
    return true;
}
