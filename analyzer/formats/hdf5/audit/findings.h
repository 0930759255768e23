/* What in a file's layout makes range reads costly, with the evidence and a fix to paste. */
#pragma once

#include "analyzer/formats/hdf5/walk/map.h"
#include "analyzer/output/document.h"
#include "analyzer/report/report.h"

/* Sources disagree about these, so each is an option. */
struct thresholds {
    uint64_t min_chunk, max_chunk;
    uint64_t max_regions; /* of metadata */
    uint64_t max_heaps;   /* among the data */
    uint64_t max_page;
};

#define DEFAULT_THRESHOLDS                                                                         \
    ((struct thresholds){                                                                          \
        .min_chunk = 100000, .max_chunk = 16000000, .max_regions = 8, .max_page = 16 << 20})

enum {
    DEFAULT_CHUNK_CACHE = 1 << 20 /* libhdf5's, before version 2 */
};

/* How the audit read the file. Zeros stand for libhdf5's defaults. */
struct access_pattern {
    uint64_t rows; /* read at a time, or 0 for all at once */
    uint64_t chunk_cache;
    uint64_t page_buffer;
};

/* What the reads showed. */
struct observed {
    uint64_t reads, metadata_reads, heap_reads;
    uint64_t chunks_read_again, bytes_read_again; /* of the dataset that was read */
};

#define CAUSES_REQUEST                                                                             \
    ((struct report_request){.keys = {KEY_PHASE, KEY_OBJECT, KEY_STRUCTURE}, .key_count = 3})

/* From a report that was asked for so. Leaves out the chunks. */
struct observed audit_count_reads(const struct report *causes);

struct audit {
    const char *path;
    const struct hdf5_map *map;
    struct thresholds thresholds;
    struct access_pattern access;
    const struct hdf5_dataset *dataset; /* the one that is read; NULL if the file has none */
    const char *dataset_path;           /* by which it is opened */
    bool only_this_dataset;             /* one was named, so the chunks of others are not judged */
    char *read_failure;                 /* why the dataset could not be read, or NULL */
    struct observed observed;
};

/* A page buffer that suits a paged file. */
uint64_t audit_page_buffer_size(const struct audit *audit);

/* Adds the findings for people, and the JSON member "findings". */
void audit_add_findings(const struct audit *audit, struct document *document);
