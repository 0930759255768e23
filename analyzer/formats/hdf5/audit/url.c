/* For a URL, libhdf5 reads a sparse copy that has the metadata, and holes where the data is. */
#include "analyzer/base/remote/remote.h"
#include "analyzer/formats/hdf5/audit/audit.h"
#include "analyzer/formats/hdf5/walk/structures.h"

/* The map needed only the start of a global heap, for one. */
static void read_metadata(const struct regular_file *file, void *context)
{
    const struct layout *layout = context;
    FOR_EACH(const struct layout_block, block, layout->blocks)
        if (block->kind == LAYOUT_METADATA &&
            strcmp(layout_name(layout, block->structure), HDF5_FREE_SPACE) != 0)
            regular_file_read(file, NULL, block->length, block->offset);
}

char *audit_copy_metadata(struct audit *audit, const struct regular_file *file, GError **error)
{
    const char *name = path_base_name(file->path);
    g_autofree char *path = g_strdup_printf("%s/copy-%.200s", audit->trial.scratch->path, name);
    regular_file_gather(file, read_metadata, audit->trial.map->layout);
    if (!regular_file_check(file, error) || !regular_file_save_fetched(file, path, error))
        return NULL;
    audit->trial.reading.as_stored = true;
    if (audit->dataset && audit->dataset->storage >= HDF5_VIRTUAL)
        audit->read_failure = g_strdup_printf(
            "%s has its data in other files, which are not fetched", audit->dataset_path);
    return g_steal_pointer(&path);
}
