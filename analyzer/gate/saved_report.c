#include "analyzer/gate/measure.h"

static bool read_keys(struct snapshot *snapshot, json_t *root, GError **error)
{
    const char *by = json_member_string(root, "by");
    g_auto(GStrv) keys = g_strsplit(by ? by : "", ",", SNAPSHOT_KEY_LIMIT + 1);

    return snapshot_set_keys(snapshot, (const char *const *)keys, error);
}

/* With one key, a row has only its name. */
static const char *key_of(const struct snapshot *snapshot, json_t *row, const char *key)
{
    const char *name = json_member_string(json_member(row, "keys", JSON_OBJECT), key);

    return name || snapshot->keys[1] ? name : json_member_string(row, "name");
}

static GHashTable *name_saved_files(const struct snapshot *snapshot, json_t *rows,
                                    const char *const *folds)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (size_t i = 0; snapshot_depth_of(snapshot, "file") && i < json_array_size(rows); i++) {
        const char *path = key_of(snapshot, json_array_get(rows, i), "file");

        if (path)
            g_ptr_array_add(paths, (char *)path);
    }
    return portable_names(paths, folds);
}

/* A file with no known structure has one row, which stands for the file and for no object. */
static unsigned depth_of_row(const struct snapshot *snapshot, json_t *row)
{
    unsigned depth = snapshot_key_count(snapshot);

    return depth - (snapshot_ends_in_objects_of_files(snapshot) &&
                    !json_member(row, "metadata_bytes", JSON_REAL));
}

static bool read_rows(struct snapshot *snapshot, json_t *rows, const char *const *folds,
                      GError **error)
{
    g_autoptr(GHashTable) file_names = name_saved_files(snapshot, rows, folds);
    unsigned file_depth = snapshot_depth_of(snapshot, "file");

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        struct node *node = &snapshot->total;

        if (json_member(row, "stage", JSON_TRUE))
            continue; /* it overlaps the phases, and is read from "stages" */
        for (unsigned depth = depth_of_row(snapshot, row); node->depth < depth;) {
            const char *name = key_of(snapshot, row, snapshot->keys[node->depth]);

            if (!name)
                return fail(error, "%s: row %zu has no %s", snapshot->source, i + 1,
                            snapshot->keys[node->depth]);
            if (node->depth + 1 == file_depth)
                name = g_hash_table_lookup(file_names, name);
            node = snapshot_child(snapshot, node, name);
        }
        if (!read_figures(snapshot, node, row, error))
            return false;
    }
    return true;
}

static char *failure_of(json_t *exit)
{
    const char *description = json_member_string(exit, "description");

    if (json_is_null(exit))
        return g_strdup(FAILURE_NO_EXIT);
    if (!json_member(exit, "signal", JSON_REAL) &&
        json_real_value(json_object_get(exit, "status")) == 0)
        return NULL;
    return g_strdup(description ? description : "did not exit with status 0");
}

static void read_standing(struct snapshot *snapshot, json_t *root)
{
    snapshot->incomplete = !json_member(root, "complete", JSON_TRUE);
    snapshot->failure = failure_of(json_object_get(root, "exit"));
    if (json_member(root, "approximate", JSON_TRUE))
        snapshot->loads = "page";
    else if (json_member(root, "loads_traced", JSON_FALSE))
        snapshot->loads = "off";
    else if (json_member(root, "loads_traced", JSON_TRUE))
        snapshot->loads = "exact";
    if (json_real_value(json_object_get(root, "rows_left_out")) > 0) {
        snapshot->incomplete = true;
        strings_add(snapshot->warnings, "%s: was saved with --top, which left rows out",
                    snapshot->source);
    }
}

bool read_saved_report(struct snapshot *snapshot, json_t *root, const char *const *folds,
                       GError **error)
{
    json_t *rows = json_member(root, "rows", JSON_ARRAY);
    json_t *total = json_member(root, "total", JSON_OBJECT);

    if (!rows || !json_member(total, "reads", JSON_REAL))
        return fail(error, "%s: the report lacks its rows or its total", snapshot->source);
    if (!read_keys(snapshot, root, error) ||
        !read_figures(snapshot, &snapshot->total, total, error) ||
        !read_rows(snapshot, rows, folds, error))
        return false;
    snapshot_roll_up(snapshot, &snapshot->total);
    read_standing(snapshot, root);
    return true;
}
