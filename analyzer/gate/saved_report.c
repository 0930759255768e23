#include "analyzer/gate/saved.h"

#include "analyzer/base/error.h"
#include "analyzer/gate/file_names.h"

#include <string.h>

static bool read_keys(struct snapshot *snapshot, yajl_val root, GError **error)
{
    const char *by = json_member_string(root, "by");
    g_auto(GStrv) keys = g_strsplit(by ? by : "", ",", SNAPSHOT_KEY_LIMIT + 1);

    return snapshot_set_keys(snapshot, (const char *const *)keys, error);
}

/* With one key, a row has only its name. */
static const char *key_of(const struct snapshot *snapshot, yajl_val row, const char *key)
{
    const char *name = json_member_string(json_member(row, "keys", yajl_t_object), key);

    return name || snapshot->keys[1] ? name : json_member_string(row, "name");
}

static GHashTable *name_files(const struct snapshot *snapshot, yajl_val rows,
                              const char *const *folds)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (size_t i = 0; snapshot_depth_of(snapshot, "file") && i < rows->u.array.len; i++) {
        const char *path = key_of(snapshot, rows->u.array.values[i], "file");

        if (path)
            g_ptr_array_add(paths, (char *)path);
    }
    return portable_names(paths, folds);
}

/* A file with no known structure has one row, which stands for the file and for no object. */
static unsigned depth_of_row(const struct snapshot *snapshot, yajl_val row)
{
    unsigned depth = snapshot_key_count(snapshot);

    return depth - (snapshot_ends_in_objects_of_files(snapshot) &&
                    !json_member(row, "metadata_bytes", yajl_t_number));
}

static bool read_rows(struct snapshot *snapshot, yajl_val rows, const char *const *folds,
                      GError **error)
{
    g_autoptr(GHashTable) file_names = name_files(snapshot, rows, folds);
    unsigned file_depth = snapshot_depth_of(snapshot, "file");

    for (size_t i = 0; i < rows->u.array.len; i++) {
        yajl_val row = rows->u.array.values[i];
        struct node *node = &snapshot->total;

        if (json_member(row, "stage", yajl_t_true))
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
        if (!json_add_figures(snapshot, node, row, error))
            return false;
    }
    return true;
}

static char *failure_of(yajl_val exit)
{
    yajl_val status = json_member(exit, "status", yajl_t_number);
    const char *description = json_member_string(exit, "description");

    if (YAJL_IS_NULL(exit))
        return g_strdup(FAILURE_NO_EXIT);
    if (!json_member(exit, "signal", yajl_t_number) && (!status || status->u.number.d == 0))
        return NULL;
    return g_strdup(description ? description : "did not exit with status 0");
}

static void read_standing(struct snapshot *snapshot, yajl_val root)
{
    yajl_val left_out = json_member(root, "rows_left_out", yajl_t_number);

    snapshot->incomplete = !json_member(root, "complete", yajl_t_true);
    snapshot->failure = failure_of(json_member(root, "exit", yajl_t_any));
    if (json_member(root, "approximate", yajl_t_true))
        snapshot->loads = "page";
    else if (json_member(root, "loads_traced", yajl_t_false))
        snapshot->loads = "off";
    else if (json_member(root, "loads_traced", yajl_t_true))
        snapshot->loads = "exact";
    if (left_out && left_out->u.number.d > 0) {
        snapshot->incomplete = true;
        g_ptr_array_add(snapshot->warnings, g_strdup_printf("%s: was saved with --top, which left "
                                                            "rows out",
                                                            snapshot->source));
    }
}

bool read_saved_report(struct snapshot *snapshot, yajl_val root, const char *const *folds,
                       GError **error)
{
    yajl_val rows = json_member(root, "rows", yajl_t_array);
    yajl_val total = json_member(root, "total", yajl_t_object);

    if (!rows || !json_member(total, "reads", yajl_t_number))
        return fail(error, "%s: the report lacks its rows or its total", snapshot->source);
    if (!read_keys(snapshot, root, error) ||
        !json_add_figures(snapshot, &snapshot->total, total, error) ||
        !read_rows(snapshot, rows, folds, error))
        return false;
    snapshot_roll_up(snapshot);
    read_standing(snapshot, root);
    return snapshot_depth_of(snapshot, "phase") != 1 ||
           read_named_rows(snapshot, root, "stages", error);
}
