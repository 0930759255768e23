/* The reads that a file is to be suited to, as a script for the reader. */
#pragma once

#include "analyzer/formats/hdf5/trial/trial.h"

/* One row of the result. The script has a phase for each, named by its number. */
struct wanted {
    char *name;
    const struct hdf5_dataset *dataset; /* NULL for a trace's reads of metadata */
    bool is_by_chunks; /* it is known which chunks were fetched, and not which parts were wanted */
};

typedef struct workload {
    GByteArray *script;
    GArray *rows; /* struct wanted */
    GPtrArray *warnings;
    bool is_incomplete;
    bool opens_all; /* with the file, as netCDF-C does: every object, and its attributes */
} Workload;

struct workload *workload_new(void);
void workload_free(struct workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

static inline struct human phase_of_row(guint row)
{
    return human_count(row);
}

/* Adds 'DATASET[:, 10, 20:30]', to be read in an opening of its own. */
bool workload_add_selection(struct workload *workload, const struct hdf5_map *map, const char *path,
                            const char *text, GError **error);

/* What is between the brackets, as NumPy reads it. An error gives only the cause. */
bool parse_spans(const char *text, const struct hdf5_dataset *dataset, struct span *spans,
                 GError **error);

/* Adds what a recorded program read of the file, and returns the exit status. */
int workload_add_trace(struct workload *workload, const struct hdf5_map *map, const char *path,
                       struct trace_selection *selection, const struct library_facts *library,
                       GError **error);

struct traced_read {
    uint64_t session; /* one process's use of one opening */
    uint64_t offset, length;
};

/* The same for an array of those, each session's in order of time. It sorts them. */
void workload_add_reads(struct workload *workload, const struct hdf5_map *map, const char *path,
                        GArray *reads, const struct library_facts *library);

/* The shape of chunk that is likely to suit the workload's reads of a row's dataset best. */
struct rechunking best_rechunking(const struct trial *trial, const struct wanted *row,
                                  const struct thresholds *limits,
                                  const struct library_facts *library);
