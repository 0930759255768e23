/* Tells when a run's library would not go through the client that is simulated. */
#pragma once

#include "analyzer/simulate/cache.h"
#include "analyzer/trace/selection.h"

/* What the replayed files were. It starts as zeros. */
struct files_met {
    bool has_hdf5, has_netcdf_classic, has_zarr, has_other;
};

void files_met_add(struct files_met *met, const char *path, const struct layout *layout);
void warn_of_misfit(struct trace_selection *selection, const struct model *model,
                    struct files_met met);
