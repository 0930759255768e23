/* `hdf5 audit`: records libhdf5 on one file, and reports its reads, findings and advice. */
#pragma once

#include "analyzer/formats/hdf5/findings/judge.h"
#include "analyzer/record/scratch.h"

struct audit {
    const char *path;
    const char *dataset_path; /* by which it is opened; NULL asks for the largest */
    struct judge_settings settings;
    bool sets_chunk_cache;
    uint64_t page_buffer; /* or 0 */
    const char *library;  /* what --libhdf5 gave, or "" */
    const char *output;   /* where to keep the trace, or NULL */
    double seconds;       /* that libhdf5 may take, or 0 */
    enum output_format format;

    /* Found as it runs. */
    const struct hdf5_map *map;
    const struct hdf5_dataset *dataset; /* NULL if the file has none */
    char *read_failure;                 /* why it could not be read, or NULL */
};

/* Writes the result to standard output. */
bool audit_run(struct audit *audit, GError **error);

/*
 * Records the program that reads through libhdf5 into `trace`. Fails if libhdf5 does, except on a
 * dataset that the user did not ask for: that only sets the audit's `read_failure`.
 */
bool audit_record_reading(struct audit *audit, const char *trace,
                          const struct scratch_folder *scratch, GError **error);
