/*
 * Zarr 2 and 3, where an array is many files. A chunk has no magic, so a file is known by the
 * metadata of the array that it lies in.
 */
#include "analyzer/base/url.h"
#include "analyzer/formats/usage.h"
#include "analyzer/formats/zarr/node.h"

struct place {
    const struct zarr_node *node; /* or NULL */
    const char *key;              /* the rest of the path */
    const char *structure;        /* of a file of metadata; otherwise NULL */
};

static const char *metadata_named(const char *name)
{
    static const char *const FILES[][2] = {{"zarr.json", "metadata"},
                                           {".zarray", "metadata"},
                                           {".zgroup", "metadata"},
                                           {".zattrs", "attributes"},
                                           {".zmetadata", "consolidated metadata"}};
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        if (g_str_equal(name, FILES[i][0]))
            return FILES[i][1];
    return NULL;
}

/* "0.1", "0/1", "c.0.1", "c/0/1" or "c" */
static bool is_chunk_key(const char *key)
{
    key += *key == 'c';
    return key[strspn(key, "0123456789./")] == '\0';
}

/* Looks at the disk only for a name that a store's file can have. */
static struct place place_of(const char *path)
{
    for (const char *slash = strrchr(path, '/'); slash; slash = memrchr(path, '/', slash - path)) {
        struct place place = {.key = slash + 1, .structure = metadata_named(slash + 1)};
        if (!place.structure && !is_chunk_key(place.key))
            break;
        g_autofree char *folder = g_strndup(path, slash - path);
        place.node = zarr_node_of(folder);
        if (place.node && (place.structure || place.node->is_array))
            return place;
        if (place.node || place.structure)
            break;
    }
    return (struct place){0};
}

/* Groups are found above a node, so a path that a user gave must be made whole. */
static char *whole_path(const char *path)
{
    return *path == '/' || is_url(path) ? g_strdup(path) : g_canonicalize_filename(path, NULL);
}

static bool recognise(const struct regular_file *file, UNUSED struct slice start)
{
    g_autofree char *path = whole_path(file->path);
    return place_of(path).node;
}

static void parse(struct mapper *mapper)
{
    g_autofree char *path = whole_path(mapper->file->path);
    struct place place = place_of(path);
    if (!place.node)
        return;
    struct zarr_facts facts = {place.node->depth + 1, place.node->chunk_bytes};
    for (const char *at = place.key; *at; at++)
        facts.depth += *at == '/';
    g_array_append_vals(mapper->layout->facts, &facts, sizeof facts / sizeof(uint64_t));
    if (!place.structure) {
        zarr_add_chunk_file(mapper, place.node, place.key);
        return;
    }
    if (place.node->fault)
        mapper_fault(mapper, "its array's metadata is damaged: %s", place.node->fault);
    mapper_add(mapper, 0, mapper->file->size, LAYOUT_METADATA, place.structure,
               mapper_name(mapper, place.node->path));
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

static char *store_of(const char *path, const struct layout *layout)
{
    const struct zarr_facts *facts = layout_facts(layout, struct zarr_facts);
    const char *end = path + strlen(path);
    for (uint64_t part = 0; facts && end && part < facts->depth; part++)
        end = memrchr(path, '/', end - path);
    return facts && end ? g_strndup(path, end - path) : NULL;
}

static const char *object_of(const char *path, enum layout_kind *kind)
{
    struct place place = place_of(path);
    *kind = place.structure ? LAYOUT_METADATA : LAYOUT_RAW;
    return place.node ? place.node->path : NULL;
}

const struct file_format zarr_format = {
    .name = "zarr",
    .title = "Zarr",
    .recognise = recognise,
    .map = map,
    .extensions = "@(zarray|zgroup|zattrs|zmetadata)",
    .judge = USAGE_JUDGE(zarr_conclude),
    .store = &(const struct format_store){store_of, object_of},
};
