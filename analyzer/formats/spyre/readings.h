/* Devices, what was read from their files, and the ways to write that. */
#pragma once

#include "analyzer/formats/spyre/snapshot.h"
#include "analyzer/output/document.h"

#define SPYRE_BUS_ID "%BUSID"

struct spyre_device {
    char *path;
    char *name; /* unique: the bus id where it is known, else the file's name or path */
    struct spyre_snapshot *snapshot; /* the last reading, or NULL */
    GError *fault;                   /* why the last try gave none, or NULL */
    uint64_t sampled_ns;             /* when `record` last stored a reading, or 0 */
};

/*
 * The files, as struct spyre_device: a new array, or `known` with the new ones added. Only those
 * that were found by searching surely exist.
 */
GPtrArray *spyre_find_devices(const char *const *paths, GPtrArray *known);

/* The devices at one moment. */
typedef struct spyre_readings {
    const struct spyre_types *types;
    int64_t unix_ms;
    GPtrArray *devices; /* those whose files could be read */
    GPtrArray *errors;  /* a SPYRE_ERROR for each of the others */
} SpyreReadings;

#define spyre_device(all, i) ((const struct spyre_device *)(all)->devices->pdata[i])

struct spyre_readings spyre_readings_take(const char *const *paths, const struct spyre_types *types,
                                          double patience_seconds);
void spyre_readings_clear(struct spyre_readings *readings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpyreReadings, spyre_readings_clear)

/* Whether any device has the metric with this index in the types. */
bool spyre_readings_have(const struct spyre_readings *readings, size_t metric);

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

/*
 * Adds both values to each reading that has no host section. CPU use is over the time since the
 * last call. The first call waits a moment to have one.
 */
void host_meter_fill(struct host_meter *meter, const struct spyre_readings *readings);
