/* The devices at one moment, and the ways to write them. */
#pragma once

#include "analyzer/formats/spyre/devices.h"
#include "analyzer/formats/spyre/snapshot.h"
#include "analyzer/output/document.h"

struct spyre_reading {
    const struct spyre_device *device;
    struct spyre_snapshot *snapshot;
};

typedef struct spyre_readings {
    const struct spyre_types *types;
    int64_t unix_ms;
    GPtrArray *devices;
    GArray *readings;  /* of the devices whose files could be read */
    GPtrArray *errors; /* a SPYRE_ERROR for each of the others */
} SpyreReadings;

#define spyre_reading(all, i) (&g_array_index((all)->readings, struct spyre_reading, i))

struct spyre_readings *spyre_readings_take(const char *const *paths,
                                           const struct spyre_types *types,
                                           double patience_seconds);
void spyre_readings_free(struct spyre_readings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpyreReadings, spyre_readings_free)

/* Whether any device has the metric with this index in the types. */
bool spyre_readings_have(const struct spyre_readings *readings, size_t metric);

/* A sentence for each error and each section that contradicts its table, as new strings. */
GPtrArray *spyre_readings_complaints(const struct spyre_readings *readings, bool with_errors);

struct spyre_digits {
    char text[48];
};

/* The exact value, as JSON, CSV and Prometheus write it. */
struct spyre_digits spyre_value_digits(struct spyre_value value);

/* Text and Markdown have a row for each metric. CSV has a row for each device, or section. */
void spyre_write_tables(const struct spyre_readings *readings, bool with_sections,
                        enum output_format format, FILE *out);
void spyre_write_json(const struct spyre_readings *readings, bool with_sections, bool one_line,
                      FILE *out);
void spyre_write_prometheus(const struct spyre_readings *readings, FILE *out);
