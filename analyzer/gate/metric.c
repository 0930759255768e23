#include "analyzer/gate/metric.h"

#include "analyzer/base/escape.h"
#include "analyzer/base/units.h"

#include <math.h>
#include <string.h>

enum unit {
    UNIT_PLAIN,
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_MILLISECONDS,
    UNIT_NANOSECONDS,
};

enum addition {
    ADDS_NEVER,
    ADDS_OVER_FILES,
    ADDS_OVER_PLACES, /* files, and the objects or structures that divide them */
    ADDS_ALWAYS,
};

struct metric {
    const char *name;
    enum unit unit;
    enum addition addition;
};

static const struct metric METRICS[] = {
    {"reads", UNIT_COUNT, ADDS_ALWAYS},
    {"read_bytes", UNIT_BYTES, ADDS_ALWAYS},
    {"loads", UNIT_COUNT, ADDS_ALWAYS},
    {"load_bytes", UNIT_BYTES, ADDS_ALWAYS},
    {"unique_bytes", UNIT_BYTES, ADDS_OVER_PLACES},
    {"distinct_reads", UNIT_COUNT, ADDS_OVER_PLACES},
    {"ranges", UNIT_COUNT, ADDS_OVER_FILES},
    {METRIC_BYTES, UNIT_BYTES, ADDS_ALWAYS},
    {"metadata_bytes", UNIT_BYTES, ADDS_ALWAYS},
    {"raw_bytes", UNIT_BYTES, ADDS_ALWAYS},
    {"unattributed_bytes", UNIT_BYTES, ADDS_ALWAYS},
    {"requests", UNIT_COUNT, ADDS_ALWAYS},
    {"fetched_bytes", UNIT_BYTES, ADDS_ALWAYS},
    {METRIC_TIME, UNIT_NANOSECONDS, ADDS_NEVER},
    {"launches", UNIT_COUNT, ADDS_ALWAYS},
    {"launch_ns", UNIT_NANOSECONDS, ADDS_ALWAYS},
    {"gpu_ns", UNIT_NANOSECONDS, ADDS_ALWAYS},
    {"mean_gpu_ns", UNIT_NANOSECONDS, ADDS_NEVER},
    {"skew_ns", UNIT_NANOSECONDS, ADDS_NEVER},
    {METRIC_PRESENT, UNIT_COUNT, ADDS_NEVER},
    {"count", UNIT_COUNT, ADDS_NEVER},
    {"failed", UNIT_COUNT, ADDS_NEVER},
    {"unfinished", UNIT_COUNT, ADDS_NEVER},
    {"p50_ms", UNIT_MILLISECONDS, ADDS_NEVER},
    {"p95_ms", UNIT_MILLISECONDS, ADDS_NEVER},
    {"p99_ms", UNIT_MILLISECONDS, ADDS_NEVER},
    {"max_ms", UNIT_MILLISECONDS, ADDS_NEVER},
    {"mean_ms", UNIT_MILLISECONDS, ADDS_NEVER},
};

static struct metric find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(METRICS); i++)
        if (metric_is(METRICS[i].name, name))
            return METRICS[i];
    return (struct metric){name, UNIT_PLAIN, ADDS_NEVER};
}

bool metric_is_tally(const char *metric)
{
    return find(metric).addition != ADDS_NEVER;
}

bool metric_is_simulated(const char *metric)
{
    return strcmp(metric, "requests") == 0 || strcmp(metric, "fetched_bytes") == 0;
}

bool metric_adds_up(const char *metric, const char *key)
{
    enum addition needed = ADDS_ALWAYS;

    if (strcmp(key, "file") == 0)
        needed = ADDS_OVER_FILES;
    else if (strcmp(key, "object") == 0 || strcmp(key, "structure") == 0)
        needed = ADDS_OVER_PLACES;
    return find(metric).addition >= needed;
}

struct cell metric_cell(const char *metric, double value)
{
    enum unit unit = find(metric).unit;
    bool is_whole = value >= 0 && value < 0x1p64 && value == floor(value);

    if (isnan(value))
        return cell_null();
    if (unit == UNIT_COUNT && is_whole)
        return cell_count((uint64_t)value);
    if (unit == UNIT_BYTES && is_whole)
        return cell_bytes((uint64_t)value);
    if (unit == UNIT_NANOSECONDS && is_whole)
        return cell_nanoseconds((uint64_t)value);
    return cell_real(value);
}

struct cell metric_human_cell(const char *metric, double value)
{
    enum unit unit = find(metric).unit;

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
    enum unit unit = find(metric).unit;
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
