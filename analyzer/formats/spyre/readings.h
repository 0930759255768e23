/* The devices at one moment, and the ways to show them, once or again and again. */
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

/* Measures hostcpu and hostmem, for files whose writer does not. */
struct host_meter {
    uint64_t busy_ticks, all_ticks;
    struct spyre_value cpu, memory; /* percent; the CPUs' are summed */
};

/* CPU use is over the time since the last call. The first call waits a moment to have one. */
void host_meter_update(struct host_meter *meter);

/* Adds the two values, unless the file has a host section. */
void host_meter_fill(const struct host_meter *meter, struct spyre_snapshot *snapshot);

/* In the order of the choices of --format. The first four are those of enum output_format. */
enum spyre_format {
    SPYRE_AS_TEXT,
    SPYRE_AS_MARKDOWN,
    SPYRE_AS_JSON,
    SPYRE_AS_CSV,
    SPYRE_AS_JSON_LINES,
    SPYRE_AS_PROMETHEUS,
};

struct spyre_view {
    const char *const *paths;
    const struct spyre_types *types;
    enum spyre_format format;
    bool with_sections, measures_host, is_filtered;
};

/* Each returns the exit status. */
int spyre_show(const struct spyre_view *view, GError **error);

/* Until `count` readings were shown, unless that is 0, or until SIGINT or SIGTERM. */
int spyre_watch(const struct spyre_view *view, double interval_seconds, uint64_t count,
                GError **error);
