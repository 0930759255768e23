#include "analyzer/gate/baseline.h"

#include "analyzer/formats/format.h"
#include "analyzer/gate/measure.h"

#define DAMAGED "%s: the baseline is damaged: "

static bool check_version(const char *name, json_t *root, GError **error)
{
    json_t *version = json_member(root, BASELINE_MARK, JSON_REAL);

    if (!version)
        return fail(error, "%s: is not a baseline; check --baseline FILE --update writes one",
                    name);
    if (json_real_value(version) != BASELINE_VERSION)
        return fail(error, "%s: is a baseline of version %g, and this readscope reads version %d",
                    name, json_real_value(version), BASELINE_VERSION);
    return true;
}

/* The strings of the list `key`, borrowed, and then NULL; or NULL with an error. */
static const char **read_names(const struct snapshot *snapshot, json_t *root, const char *key,
                               GError **error)
{
    json_t *list = json_object_get(root, key);
    size_t count = json_array_size(list), taken = 0;
    g_autofree const char **names = g_new0(const char *, count + 1);

    while (taken < count && (names[taken] = json_string_value(json_array_get(list, taken))))
        taken++;
    if (taken < count || (list && !json_is_array(list)))
        return fail_null(error, DAMAGED "\"%s\" is not a list of names", snapshot->source, key);
    if (count > SNAPSHOT_METRIC_LIMIT)
        return fail_null(error, "%s: \"%s\" has more entries than the limit of %d",
                         snapshot->source, key, SNAPSHOT_METRIC_LIMIT);
    return g_steal_pointer(&names);
}

static bool read_shape(struct snapshot *snapshot, json_t *root, GError **error)
{
    const char *kind = json_member_string(root, "kind");

    if (!kind || !snapshot_kind_named(kind, &snapshot->kind))
        return fail(error, DAMAGED "its \"kind\" is missing or unknown", snapshot->source);
    snapshot->loads = g_intern_string(json_member_string(root, "load_mode"));

    g_autofree const char **keys = read_names(snapshot, root, "by", error);
    return keys && snapshot_set_keys(snapshot, keys, error);
}

static bool read_globs(const struct snapshot *snapshot, json_t *root,
                       struct baseline_settings *settings, enum glob_list list, GError **error)
{
    g_autofree const char **stored = read_names(snapshot, root, GLOB_LIST_NAMES[list], error);
    bool is_given = false;

    for (const char *const *given = baseline_globs(settings, list); *given; given++)
        is_given |= list != GLOBS_FOLD || **given == '/';
    for (size_t i = 0; stored && stored[i]; i++) {
        g_autofree char *glob = glob_from_store(stored[i], snapshot->source);

        if (!is_given || (list == GLOBS_FOLD && *glob != '/'))
            baseline_settings_add_glob(settings, list, glob);
    }
    return stored != NULL;
}

static bool read_settings(const struct snapshot *snapshot, json_t *root,
                          struct baseline_settings *settings, GError **error)
{
    json_t *client = json_object_get(root, "client");
    g_autofree const char **metrics = read_names(snapshot, root, "metrics", error);

    if (!metrics)
        return false;
    if (!*metrics)
        return fail(error, DAMAGED "\"metrics\" names nothing to gate", snapshot->source);
    if (client && !json_is_string(client))
        return fail(error, DAMAGED "\"client\" is not text", snapshot->source);
    for (const char **metric = metrics; *metric; metric++)
        baseline_settings_add_metric(settings, *metric);
    for (enum glob_list list = 0; list < GLOB_LIST_COUNT; list++)
        if (!read_globs(snapshot, root, settings, list, error))
            return false;
    g_autofree const char **formats = read_names(snapshot, root, "formats", error);
    if (!formats)
        return false;
    g_strfreev(settings->formats);
    settings->formats = g_strdupv((char **)(*formats ? formats : FIRST_FORMATS));
    settings->all_files |= json_member(root, "all", JSON_TRUE) != NULL;
    settings->names_by_phase |= json_member(root, "names_by_phase", JSON_TRUE) != NULL;
    g_free(settings->client);
    settings->client = g_strdup(json_string_value(client));
    return true;
}

static bool holds_only_numbers(json_t *row)
{
    const char *key;
    json_t *value;

    json_object_foreach(row, key, value)
        if (!json_is_real(value) && strcmp(key, "keys") != 0)
            return false;
    return true;
}

/* Rows that may be folded share a node, so `seen` holds their keys as they were. */
static bool is_new_folded_row(const struct snapshot *snapshot, json_t *keys, GHashTable *seen)
{
    GString *place = g_string_new(NULL);

    for (size_t i = 0; i < json_object_size(keys); i++) {
        const char *name = json_member_string(keys, snapshot->keys[i]);

        g_string_append_printf(place, "%zu:%s", strlen(name), name);
    }
    return g_hash_table_add(seen, g_string_free(place, false));
}

/* Returns what is wrong with the row, or NULL. */
static const char *find_node(struct snapshot *snapshot, json_t *row, const char *const *folds,
                             GHashTable *seen, struct node **node)
{
    json_t *keys = json_member(row, "keys", JSON_OBJECT);
    bool is_folded = false;

    if (!keys)
        return "has no \"keys\"";
    if (!holds_only_numbers(row))
        return "has a figure that is not a number";
    *node = &snapshot->total;
    for (size_t i = 0; i < json_object_size(keys); i++) {
        const char *key = snapshot->keys[i];
        const char *name = key ? json_member_string(keys, key) : NULL;

        if (!name)
            return "has keys that do not agree with \"by\"";

        g_autofree char *folded =
            *folds && strcmp(key, "file") == 0 ? folded_path(name, folds) : NULL;
        *node = snapshot_child(snapshot, *node, folded ? folded : name);
        is_folded |= folded != NULL;
    }
    /* A careless merge leaves both versions of a line, whose sum would let growth pass. */
    bool is_new = is_folded ? is_new_folded_row(snapshot, keys, seen) : !(*node)->figure_count;
    return is_new ? NULL : "repeats an earlier one's keys";
}

static bool read_rows(struct snapshot *snapshot, json_t *root, const char *const *folds,
                      GError **error)
{
    json_t *rows = json_member(root, "rows", JSON_ARRAY);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (json_array_size(rows) == 0)
        return fail(error, DAMAGED "it has no rows", snapshot->source);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct node *node = NULL;
        const char *fault = find_node(snapshot, json_array_get(rows, i), folds, seen, &node);

        if (fault)
            return fail(error, DAMAGED "row %zu %s", snapshot->source, i + 1, fault);
        if (!read_figures(snapshot, node, json_array_get(rows, i), error))
            return false;
    }
    return true;
}

struct snapshot *baseline_read(struct input *input, struct baseline_settings *settings,
                               GError **error)
{
    json_auto_t *root = json_read(input, error);

    if (!root || !check_version(input_name(input), root, error))
        return NULL;

    g_autoptr(Snapshot) snapshot = snapshot_new(input_name(input), SNAPSHOT_READS);
    if (!read_shape(snapshot, root, error) || !read_settings(snapshot, root, settings, error) ||
        !read_rows(snapshot, root, baseline_globs(settings, GLOBS_FOLD), error))
        return NULL;
    return g_steal_pointer(&snapshot);
}
