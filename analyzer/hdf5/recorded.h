/* The layouts of a trace's HDF5 files, as they were when it was recorded. */
#pragma once

#include "analyzer/layout/layout.h"
#include "analyzer/trace/trace.h"

/*
 * From the map that the trace carries, or else from the file if it is unchanged. NULL for a file
 * that is not HDF5. Sets *warning, with or without a result, for one that changed, vanished or is
 * damaged.
 */
struct layout *hdf5_recorded_layout(const struct trace *trace, const struct trace_file *file,
                                    char **warning);

/* "has vanished since it was recorded" and the like; NULL for a file that is as it was. */
const char *recorded_file_change(const struct trace_file *file);

/* Whether the name ends as those of HDF5 files usually do. */
bool has_hdf5_name(const char *path);

struct saved_maps {
    unsigned saved;
    unsigned missed; /* HDF5 files that could not be mapped; each got a warning */
};

/* Makes the trace carry the map of each HDF5 file that was read. */
bool hdf5_save_maps(const struct trace *trace, struct saved_maps *result, GError **error);
