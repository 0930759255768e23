/* What is known about each metric, by its name in JSON. Any other name is a plain measurement. */
#pragma once

#include "analyzer/output/cell.h"

#define METRIC_TIME "time_ns"

/* The metric of a change that is a row's disappearance, from 1 to 0. */
#define METRIC_PRESENT "present"

/* These follow from other figures, so snapshots leave them out. */
#define METRIC_BYTES "bytes" /* of reads and loads together */
#define METRIC_REREAD "reread_factor"

/* A gate on many files compares millions of these names, most of which differ at once. */
static inline bool metric_is(const char *a, const char *b)
{
    return a == b || (*a == *b && g_str_equal(a, b));
}

/* A tally is 0 where there is no row; a measurement, such as a percentile, is unknown there. */
bool metric_is_tally(const char *metric);

bool metric_is_simulated(const char *metric);

/* Whether rows that differ only in `key` sum to the row without it. */
bool metric_adds_up(const char *metric, const char *key);

/* NAN gives a null cell. */
struct cell metric_cell(const char *metric, double value);

/* The same for people, who need the unit of a time in milliseconds; and as a new string. */
struct cell metric_human_cell(const char *metric, double value);
char *metric_format(const char *metric, double value);

/* Reads a limit in the metric's own unit, or with a unit of size or time where that fits. */
bool metric_parse_value(const char *metric, const char *text, double *value, GError **error);
