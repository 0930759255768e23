/* Which sections and metrics exist, and how their words become values. */
#pragma once

#include "analyzer/input/input.h"

#define SPYRE_HOST_SECTION "host_metrics"

enum spyre_scale {
    SPYRE_INT,
    SPYRE_KIB,
    SPYRE_MIB,
    SPYRE_GIB,
    SPYRE_TENTHS,
    SPYRE_FLOAT,
};

enum spyre_summary {
    SPYRE_FIRST,
    SPYRE_LAST,
    SPYRE_SUM,
    SPYRE_AVERAGE,
    SPYRE_MAX,
};

struct spyre_section_type {
    uint32_t id;
    const char *name;
};

/* It starts as a section's does. */
struct spyre_metric_type {
    uint32_t id;
    const char *name;
    const char *section;
    enum spyre_scale scale;
    enum spyre_summary summary;
    const char *unit;  /* "W", "°C", "%", "bytes" or "" */
    const char *gauge; /* its name for Prometheus */
    const char *meaning;
};

typedef struct spyre_types {
    GArray *sections;
    GArray *metrics;
} SpyreTypes;

#define spyre_metric_type(types, i) (&g_array_index((types)->metrics, struct spyre_metric_type, i))

/* Definitions 1.0.0.1. */
struct spyre_types *spyre_types_builtin(void);
/* From the section_types.json of IBM's spyremetrics library. */
struct spyre_types *spyre_types_read(struct input *input, GError **error);
void spyre_types_free(struct spyre_types *types);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpyreTypes, spyre_types_free)

/* The entry of either list that has this id or this name; none has 0 or NULL. Or NULL. */
const void *spyre_find(const GArray *list, uint32_t id, const char *name);
const struct spyre_metric_type *spyre_builtin_metric(const char *name);

/* Forgets every metric that no word names by its name, id or section. `words` ends with NULL. */
bool spyre_types_filter(struct spyre_types *types, const char *const *words, GError **error);
