#include "analyzer/formats/hdf5/repack/helper/plan.h"

#include "analyzer/formats/hdf5/repack/helper/elsewhere.h"
#include "analyzer/formats/hdf5/repack/helper/filters.h"
#include "analyzer/formats/hdf5/repack/helper/references.h"

static const uint64_t LARGEST_CHUNK = G_MAXINT;

/* Returns the rank, or 0. */
static int parse_shape(const char *text, hsize_t *shape)
{
    g_auto(GStrv) lengths = g_regex_split_simple("[xX,]|\u00d7", text, G_REGEX_RAW, 0);
    int rank = 0;
    for (; lengths[rank]; rank++) {
        guint64 length;
        if (rank == H5S_MAX_RANK || !g_ascii_string_to_unsigned(g_strstrip(lengths[rank]), 10, 1,
                                                                G_MAXINT64, &length, NULL))
            return 0;
        shape[rank] = length;
    }
    return rank;
}

static void take_request(struct source *source, GHashTable *datasets, const char *request)
{
    const char *sign = strrchr(request, '=');
    hsize_t shape[H5S_MAX_RANK] = {0};
    int rank = sign && sign > request ? parse_shape(sign + 1, shape) : 0;
    if (!rank)
        quit("--chunks %s: expected a dataset, = and lengths above 0, as in /tas=100x32x32",
             request);
    g_autofree char *name = g_strndup(request, sign - request);
    GError *error = NULL;
    const struct hdf5_dataset *mapped = hdf5_find_dataset(source->map, source->name, name, &error);
    struct object *object = g_hash_table_lookup(datasets, mapped);
    if (!object)
        quit("%s", error ? error->message : "libhdf5 and the file's map disagree on its datasets");
    turn_to(object->path, NULL);
    if (mapped->rank != (uint64_t)rank)
        give_up("it has %" PRIu64 " ax%cs, and --chunks gives %d length%s", mapped->rank,
                mapped->rank == 1 ? 'i' : 'e', rank, plural(rank));
    if (object->new_chunk && memcmp(object->new_chunk, shape, sizeof shape) != 0)
        give_up("--chunks gives it two shapes");
    object->new_chunk = on_heap(shape);
}

static void check_new_chunk(const struct dataset *dataset)
{
    const struct contents *contents = &dataset->contents;
    const hsize_t *chunk = dataset->object->new_chunk;
    if (dataset->storage >= HDF5_VIRTUAL)
        give_up("its values are in other %s, so it cannot have chunks",
                dataset->storage == HDF5_VIRTUAL ? "datasets" : "files");
    double bytes = (double)dataset->object->mapped->element_bytes;
    for (int axis = 0; axis < contents->rank; axis++) {
        if (chunk[axis] > contents->largest_shape[axis])
            give_up("a chunk of %s does not fit in its shape, which is at most %s",
                    join_numbers(chunk, contents->rank, "x"),
                    join_numbers(contents->largest_shape, contents->rank, "x"));
        bytes *= (double)chunk[axis];
    }
    if (bytes > (double)LARGEST_CHUNK)
        give_up("a chunk of %s passes the limit of 2 GiB",
                join_numbers(chunk, contents->rank, "x"));
    const char *filter = lossy_filter(dataset->creation, contents->type);
    if (filter)
        give_up("new chunks would change its values, since %s is lossy", filter);
}

static void warn_of_neighbours(const struct dataset *dataset, const char *output)
{
    for (size_t i = 0; i < virtual_part_count(dataset); i++) {
        struct virtual_part part = virtual_part_at(dataset, i);
        warn_of_neighbour(dataset->object->source, output, part.file);
        free_all(part.file, part.dataset);
    }
}

static void plan_dataset(struct plan *plan, struct object *object, const char *output)
{
    struct dataset dataset = dataset_open(object);
    const struct form *form = dataset.contents.form;
    if (object->new_chunk && dataset.storage == HDF5_CHUNKED &&
        memcmp(object->new_chunk, dataset.unit, sizeof dataset.unit) == 0)
        g_clear_pointer(&object->new_chunk, g_free);
    if (object->new_chunk)
        check_new_chunk(&dataset);

    bool is_decoded = object->new_chunk || (form->has_pointers && object->stored_bytes);
    const char *filter = is_decoded ? missing_filter(dataset.creation, true) : NULL;
    if (filter)
        give_up("%s need %s, which is not installed; HDF5_PLUGIN_PATH names a folder of filters",
                object->new_chunk ? "new chunks" : "its values point to others, and so", filter);
    if (dataset.storage == HDF5_EXTERNAL && form->has_pointers)
        give_up("its values point into this file from an external one, which a copy would share");
    g_autofree void *fill = fill_value_of(&dataset);
    visit_references(form, fill, 1, refuse_reference,
                     "its fill value is a reference, which cannot be kept");
    plan->has_early_heap |= release_values(form, fill, 1) > 0 || dataset.storage == HDF5_VIRTUAL;
    require_external_files(&dataset);
    warn_of_neighbours(&dataset, output);

    plan->datasets_rechunked += object->new_chunk != NULL;
    plan->chunks_copied += is_decoded ? 0 : object->mapped->chunk_count;
    if (object->new_chunk && object->stored_bytes) {
        double share = dataset.storage != HDF5_CHUNKED
                           ? 1
                           : (double)object->mapped->chunk_count /
                                 (double)MAX(unit_count(&dataset, dataset.unit), 1);
        plan->pieces += (uint64_t)ceil(share * (double)unit_count(&dataset, object->new_chunk));
    } else {
        plan->pieces += MAX(object->mapped->chunk_count, object->stored_bytes > 0);
    }
    dataset_close(&dataset);
}

static void plan_links(const struct object *group, const char *output)
{
    FOR_EACH(struct link, link, group->links) {
        if (!link->object && !link->path)
            give_up("its link %s is of the user-defined class %d, which cannot be kept", link->name,
                    link->type);
        if (link->file)
            warn_of_neighbour(group->source, output, link->file);
    }
}

struct plan plan_copy(struct source *source, const char *output, char *const *chunks)
{
    g_autoptr(GHashTable) datasets = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(struct object, object, source->objects) {
        if (object->failure)
            quit("%s: %s: %s", source->name, object->path, object->failure->cause);
        if (object->mapped)
            g_hash_table_insert(datasets, (void *)object->mapped, object);
    }
    for (; *chunks; chunks++)
        take_request(source, datasets, *chunks);
    struct plan plan = {0};
    FOR_EACH_POINTER(struct object, object, source->objects) {
        turn_to(object->path, NULL);
        plan_links(object, output);
        if (object->kind == H5I_DATASET)
            plan_dataset(&plan, object, output);
    }
    return plan;
}
