#include "analyzer/gate/baseline.h"

#include "analyzer/base/error.h"
#include "analyzer/gate/file_names.h"
#include "analyzer/gate/json_figures.h"

#include <string.h>

static bool fail_damaged(const struct snapshot *snapshot, const char *what, GError **error)
{
    return fail(error, "%s: the baseline is damaged: %s", snapshot->source, what);
}

static bool check_version(const char *name, yajl_val root, GError **error)
{
    yajl_val version = json_member(root, BASELINE_MARK, yajl_t_number);

    if (!version)
        return fail(error, "%s: is not a baseline; check --baseline FILE --update writes one",
                    name);
    if (version->u.number.d != BASELINE_VERSION)
        return fail(error,
                    "%s: is a baseline of version %.20s, and this readscope reads version %d", name,
                    version->u.number.r, BASELINE_VERSION);
    return true;
}

static bool read_shape(struct snapshot *snapshot, yajl_val root, GError **error)
{
    const char *kind = json_member_string(root, "kind");
    const char *loads = json_member_string(root, "load_mode");
    g_autofree const char **keys = json_strings(json_member(root, "by", yajl_t_any));

    if (!kind || !snapshot_kind_named(kind, &snapshot->kind))
        return fail_damaged(snapshot, "its \"kind\" is missing or unknown", error);
    snapshot->loads = loads ? arena_text(&snapshot->arena, loads, strlen(loads)) : NULL;
    if (!keys)
        return fail_damaged(snapshot, "\"by\" is not a list of keys", error);
    return snapshot_set_keys(snapshot, keys, error);
}

static bool read_settings(const struct snapshot *snapshot, yajl_val root,
                          struct baseline_settings *settings, GError **error)
{
    yajl_val fold = json_member(root, "fold", yajl_t_any);
    yajl_val client = json_member(root, "client", yajl_t_any);
    g_autofree const char **metrics = json_strings(json_member(root, "metrics", yajl_t_any));
    g_autofree const char **folds = json_strings(fold);

    if (!metrics || !*metrics)
        return fail_damaged(snapshot, "\"metrics\" names nothing to gate", error);
    if (fold && !folds)
        return fail_damaged(snapshot, "\"fold\" is not a list of globs", error);
    if (client && !YAJL_IS_STRING(client))
        return fail_damaged(snapshot, "\"client\" is not text", error);
    for (const char **metric = metrics; *metric; metric++)
        baseline_settings_add_metric(settings, *metric);
    for (const char **glob = folds; glob && *glob; glob++)
        baseline_settings_add_fold(settings, *glob);
    g_free(settings->client);
    settings->client = g_strdup(YAJL_GET_STRING(client));
    return true;
}

static bool holds_only_numbers(yajl_val row)
{
    for (size_t i = 0; i < row->u.object.len; i++)
        if (!YAJL_IS_NUMBER(row->u.object.values[i]) && strcmp(row->u.object.keys[i], "keys") != 0)
            return false;
    return true;
}

/* Rows that are folded share a node, so `seen` holds their keys as they were. */
static bool is_new_folded_row(const struct snapshot *snapshot, yajl_val keys, GHashTable *seen)
{
    GString *place = g_string_new(NULL);

    for (size_t i = 0; i < keys->u.object.len; i++) {
        const char *name = json_member_string(keys, snapshot->keys[i]);

        g_string_append_printf(place, "%zu:%s", strlen(name), name);
    }
    return g_hash_table_add(seen, g_string_free(place, false));
}

/* Returns what is wrong with the row, or NULL. */
static const char *find_node(struct snapshot *snapshot, yajl_val row, const char *const *folds,
                             GHashTable *seen, struct node **node)
{
    yajl_val keys = json_member(row, "keys", yajl_t_object);
    bool is_folded = false;

    if (!keys)
        return "has no \"keys\"";
    if (!holds_only_numbers(row))
        return "has a figure that is not a number";
    *node = &snapshot->total;
    for (size_t i = 0; i < keys->u.object.len; i++) {
        const char *key = snapshot->keys[i];
        const char *name = key ? json_member_string(keys, key) : NULL;

        if (!name)
            return "has keys that do not agree with \"by\"";

        const char *folded = strcmp(key, "file") == 0 ? folded_name(name, folds) : NULL;
        *node = snapshot_child(snapshot, *node, folded ? folded : name);
        is_folded |= folded != NULL;
    }
    /* A careless merge leaves both versions of a line, whose sum would let growth pass. */
    bool is_new = is_folded ? is_new_folded_row(snapshot, keys, seen) : !(*node)->figure_count;
    return is_new ? NULL : "repeats an earlier one's keys";
}

static bool read_rows(struct snapshot *snapshot, yajl_val root, const char *const *folds,
                      GError **error)
{
    yajl_val rows = json_member(root, "rows", yajl_t_array);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!rows || rows->u.array.len == 0)
        return fail_damaged(snapshot, "it has no rows", error);
    for (size_t i = 0; i < rows->u.array.len; i++) {
        struct node *node = NULL;
        const char *fault = find_node(snapshot, rows->u.array.values[i], folds, seen, &node);

        if (fault) {
            g_autofree char *what = g_strdup_printf("row %zu %s", i + 1, fault);
            return fail_damaged(snapshot, what, error);
        }
        if (!json_add_figures(snapshot, node, rows->u.array.values[i], error))
            return false;
    }
    return true;
}

struct snapshot *baseline_read(struct input *input, struct baseline_settings *settings,
                               GError **error)
{
    g_auto(yajl_val) root = json_read(input, error);

    if (!root || !check_version(input_name(input), root, error))
        return NULL;

    g_autoptr(Snapshot) snapshot = snapshot_new(input_name(input), SNAPSHOT_READS);
    if (!read_shape(snapshot, root, error) || !read_settings(snapshot, root, settings, error) ||
        !read_rows(snapshot, root, baseline_folds(settings), error))
        return NULL;
    return g_steal_pointer(&snapshot);
}
