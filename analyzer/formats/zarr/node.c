#include "analyzer/formats/zarr/node.h"

#include "analyzer/base/remote/remote.h"
#include "analyzer/input/json.h"

/* Python writes NaN and Infinity among the attributes, which JSON does not have. */
static void blank_non_numbers(char *text, size_t size)
{
    bool in_string = false;
    for (size_t i = 0; i < size; i++) {
        struct slice rest = {text + i, size - i};
        if (in_string && text[i] == '\\')
            i++;
        else if (text[i] == '"')
            in_string = !in_string;
        else if (!in_string &&
                 (slice_starts_with(rest, "NaN") || slice_starts_with(rest, "Infinity")))
            memset(text + i, '1', strlen(text[i] == 'N' ? "NaN" : "Infinity"));
    }
}

/* Gives its count of elements, or 0. */
static uint64_t take_shape(const json_t *list, unsigned rank, uint64_t *shape)
{
    uint64_t elements = json_is_array(list) && json_array_size(list) == rank;
    for (unsigned axis = 0; elements && axis < rank; axis++) {
        double length = json_number_value(json_array_get(list, axis));
        shape[axis] = length >= 1 && length < 0x1p63 ? (uint64_t)length : 0;
        elements = capped_product(elements, shape[axis]);
    }
    return elements;
}

static const json_t *setting(const json_t *extension, const char *key)
{
    return json_object_get(json_object_get(extension, "configuration"), key);
}

static bool is_text(const json_t *value, const char *text)
{
    return g_strcmp0(json_string_value(value), text) == 0;
}

static bool is_named(const json_t *extension, const char *name)
{
    return is_text(extension, name) || is_text(json_object_get(extension, "name"), name);
}

/* Of "<f8" and its kind; 0 for others. */
static uint64_t old_type_size(const char *type)
{
    if (!type || strlen(type) < 3 || type[1] == 'O')
        return 0;
    return capped_product(g_ascii_strtoull(type + 2, NULL, 10), type[1] == 'U' ? 4 : 1);
}

/* Of "float32" and its kind; 0 for others. */
static uint64_t new_type_size(const char *type)
{
    if (!type || g_str_equal(type, "bool"))
        return type != NULL;
    char *end;
    uint64_t bits = g_ascii_strtoull(type + strcspn(type, "0123456789"), &end, 10);
    return *end ? 0 : bits / 8;
}

/* The index can be found only where sharding is the one codec. Gives an inner chunk's elements. */
static uint64_t take_sharding(struct zarr_node *node, const json_t *codec, bool is_alone)
{
    const json_t *index = setting(codec, "index_codecs"), *first = json_array_get(index, 0);
    node->is_sharded = true;
    node->index_is_first = is_text(setting(codec, "index_location"), "start");
    node->index_is_big_endian = is_text(setting(first, "endian"), "big");
    node->index_has_checksum = is_named(json_array_get(index, 1), "crc32c");
    node->has_readable_index = is_alone && is_named(first, "bytes") &&
                               json_array_size(index) == 1U + node->index_has_checksum;
    return take_shape(setting(codec, "chunk_shape"), node->rank, node->inner_shape);
}

static bool take_array(struct zarr_node *node, const json_t *root, bool is_old)
{
    const json_t *shape = json_member(root, "shape", JSON_ARRAY);
    const json_t *grid = json_object_get(root, "chunk_grid");
    const json_t *codecs = json_object_get(root, "codecs");
    if (!shape || json_array_size(shape) > MOST_AXES)
        return false;
    node->rank = json_array_size(shape);
    /* The chunks of this grid differ in shape, and are known only by their numbers. */
    if (is_named(grid, "rectilinear")) {
        for (unsigned axis = 0; axis < node->rank; axis++)
            node->file_shape[axis] = 1;
        return true;
    }
    if (!is_old && !is_named(grid, "regular"))
        return false;
    uint64_t elements =
        take_shape(is_old ? json_object_get(root, "chunks") : setting(grid, "chunk_shape"),
                   node->rank, node->file_shape);
    for (size_t i = 0; elements && i < json_array_size(codecs); i++)
        if (is_named(json_array_get(codecs, i), "sharding_indexed"))
            elements = take_sharding(node, json_array_get(codecs, i), json_array_size(codecs) == 1);
    node->chunk_bytes =
        capped_product(elements, is_old ? old_type_size(json_member_string(root, "dtype"))
                                        : new_type_size(json_member_string(root, "data_type")));
    node->is_plain =
        is_old ? !json_member(root, "compressor", JSON_OBJECT) &&
                     !json_array_size(json_object_get(root, "filters"))
               : json_array_size(codecs) == 1 && is_named(json_array_get(codecs, 0), "bytes");
    return elements > 0;
}

struct zarr_node zarr_node_parse(const char *name, char *text, size_t size)
{
    blank_non_numbers(text, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_from_memory(name, text, size, &error);
    json_auto_t *root = input ? json_read(input, &error) : NULL;
    bool is_old = json_number_value(json_object_get(root, "zarr_format")) == 2;
    struct zarr_node node = {.is_array = !is_text(json_object_get(root, "node_type"), "group")};
    if (!root)
        node.fault = g_strdup(error->message);
    else if (node.is_array && !take_array(&node, root, is_old))
        node.fault = g_strconcat(name, ": gives no valid shape or chunk grid", NULL);
    return node;
}

static struct zarr_node *read_node(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    g_auto(RegularFile) file =
        is_url(path) ? regular_file_open_path_or_url(path, NULL) : regular_file_open(path, NULL);
    if (!regular_file_is_open(&file))
        return NULL;
    if (g_str_equal(name, ".zgroup"))
        return g_new0(struct zarr_node, 1);
    struct mapper mapper = mapper_start(&file);
    GBytes *bytes = mapper_load(&mapper, 0, file.size, "metadata");
    struct zarr_node node = {.is_array = true};
    layout_free(mapper_finish(&mapper, &node.fault));
    gsize size;
    g_autofree char *text = bytes ? g_bytes_unref_to_data(bytes, &size) : NULL;
    if (text)
        node = zarr_node_parse(path, text, size);
    return on_heap(node);
}

/* The store's root is the highest of an unbroken line of groups. */
static const struct zarr_node *find_node(GHashTable *nodes, const char *folder)
{
    struct zarr_node *node;
    if (g_str_has_suffix(folder, ":/")) /* above a URL's host, where a name would be another host */
        return NULL;
    if (g_hash_table_lookup_extended(nodes, folder, NULL, (void **)&node))
        return node;
    node = read_node(folder, "zarr.json") ?: read_node(folder, ".zarray") ?: read_node(folder, ".zgroup");
    g_hash_table_insert(nodes, g_strdup(folder), node);
    if (!node)
        return NULL;
    const char *slash = strrchr(folder, '/');
    g_autofree char *above = slash ? g_strndup(folder, slash - folder) : NULL;
    const struct zarr_node *parent = above ? find_node(nodes, above) : NULL;
    if (parent && parent->is_array && !parent->fault)
        parent = NULL;
    node->depth = parent ? parent->depth + 1 : 0;
    node->path = node->depth > 1 ? g_strconcat(parent->path, slash, NULL)
                                 : g_strdup(node->depth ? slash + 1 : "/");
    return node;
}

const struct zarr_node *zarr_node_of(const char *folder)
{
    static GMutex mutex;
    static GHashTable *nodes;
    MUTEX_HELD(&mutex);
    nodes = nodes ?: g_hash_table_new(g_str_hash, g_str_equal);
    return find_node(nodes, folder);
}
