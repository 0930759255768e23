#include "analyzer/simulate/fit.h"

#include "analyzer/formats/format.h"
#include "analyzer/simulate/clients.h"

void files_met_add(struct files_met *met, const char *path, const struct layout *layout)
{
    static const char *const zarr_names[] = {"zarr.json", ".zarray", ".zmetadata", NULL};
    const char *format = layout && layout->format ? layout->format->name : "";

    met->has_zarr |= g_strv_contains(zarr_names, path_base_name(path));
    if (strcmp(format, "hdf5") == 0)
        met->has_hdf5 = true;
    else if (g_str_has_prefix(format, "netcdf") || g_str_has_suffix(path, ".nc"))
        met->has_netcdf_classic = true;
    else
        met->has_other = true;
}

void warn_of_misfit(struct trace_selection *selection, const struct model *model,
                    struct files_met met)
{
    const struct trace *trace = selection->trace;
    const struct {
        const struct cache_type *client;
        const char *name;
        bool is_used;
    } libraries[] = {
        {&cache_zarr, "Zarr", met.has_zarr},
        {&cache_netcdf, "netCDF-C",
         (met.has_hdf5 || met.has_netcdf_classic) && trace_has_module(trace, "libnetcdf")},
        {&cache_gdal, "GDAL", met.has_other && !met.has_zarr && trace_has_module(trace, "libgdal")},
    };

    FOR_EACH_IN(library, libraries, G_N_ELEMENTS(libraries)) {
        bool is_chosen = model->cache == library->client;

        if (library->is_used && !is_chosen && model->cache != &cache_ideal)
            trace_selection_warn(
                selection, false,
                "%s: the run used %s, which makes requests in its own way, so the "
                "prediction for %s may be far off; simulate with --client %s, or measure "
                "with record --serve",
                trace->path, library->name, model->client ?: "fsspec's caches",
                library->client->name);
        else if (is_chosen && !library->is_used)
            trace_selection_warn(selection, false,
                                 "%s: these files were not read through %s, which would read them "
                                 "differently, so the prediction for %s may be far off",
                                 trace->path, library->name, library->client->name);
    }
    if (model->cache == &cache_netcdf && met.has_netcdf_classic)
        trace_selection_warn(
            selection, false,
            "%s: netCDF-C reads a classic file by pages from disk, and value by "
            "value from a server, so this is a lower bound; measure with record --serve",
            trace->path);
}
