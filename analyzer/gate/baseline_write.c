#include "analyzer/gate/baseline.h"

#include "analyzer/base/output_file.h"
#include "analyzer/formats/format.h"
#include "analyzer/input/json.h"
#include "analyzer/metrics/metric.h"
#include "analyzer/output/json_writer.h"

enum {
    MARK_REACH = 4096,
    SETTINGS_ROOM = 2048, /* more values than stand before the rows */
    ONE_ROW_A_LINE = 2,   /* so that a review shows just the rows that changed */
};

static void put_keys(struct json_writer *json, const char *const *keys, const struct node *node)
{
    if (!node->parent)
        return;
    put_keys(json, keys, node->parent);
    json_put_text(json, keys[node->depth - 1], node->name);
}

static void put_row(struct json_writer *json, const char *const *keys, const GPtrArray *metrics,
                    const struct node *node)
{
    json_begin_object(json, NULL);
    json_begin_object(json, "keys");
    put_keys(json, keys, node);
    json_end_object(json);
    FOR_EACH_POINTER(const char, metric, metrics)
        if (node_has(node, metric))
            json_put(json, metric, metric_cell(metric, node_value(node, metric)));
    json_end_object(json);
    FOR_EACH_CHILD(each, node)
        put_row(json, keys, metrics, g_tree_node_value(each));
}

static void put_on_one_line(struct json_writer *json, const char *key, const GPtrArray *texts)
{
    json->line_depth--;
    json_put_texts(json, key, texts);
    json->line_depth++;
}

static void put_globs(struct json_writer *json, const char *path,
                      const struct baseline_settings *settings, enum glob_list list)
{
    g_autoptr(GPtrArray) globs = pointers_freed_by(g_free);

    for (const char *const *glob = baseline_globs(settings, list); *glob; glob++)
        g_ptr_array_add(globs, glob_to_store(*glob, path));
    if (globs->len)
        put_on_one_line(json, GLOB_LIST_NAMES[list], globs);
}

/* A later check maps only these, so a format that is added changes no figure. */
static void put_formats(struct json_writer *json, const struct baseline_settings *settings)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool has_later = false;

    for (const struct file_format *const *format = FILE_FORMATS; *format; format++)
        if (format_is_among(*format, (const char *const *)settings->formats)) {
            g_ptr_array_add(names, (char *)(*format)->name);
            has_later |= !format_is_among(*format, FIRST_FORMATS);
        }
    g_ptr_array_sort(names, compare_texts);
    if (has_later)
        put_on_one_line(json, "formats", names);
}

void baseline_write(FILE *out, const char *path, const struct snapshot *snapshot,
                    const struct baseline_settings *settings)
{
    struct json_writer json = json_writer_new(out, ONE_ROW_A_LINE);
    g_autoptr(GPtrArray) keys = g_ptr_array_new(), metrics = g_ptr_array_new();

    for (const char *const *key = snapshot->keys; *key; key++)
        g_ptr_array_add(keys, (char *)*key);
    g_ptr_array_extend(metrics, settings->metrics, NULL, NULL);
    g_ptr_array_sort(metrics, compare_texts);

    json_begin_object(&json, NULL);
    json_put_count(&json, "schema", 1);
    json_put_count(&json, BASELINE_MARK, BASELINE_VERSION);
    json_put_text(&json, "kind", SNAPSHOT_KIND_NAMES[snapshot->kind]);
    put_on_one_line(&json, "by", keys);
    put_on_one_line(&json, "metrics", metrics);
    for (enum glob_list list = 0; list < GLOB_LIST_COUNT; list++)
        put_globs(&json, path, settings, list);
    if (settings->all_files)
        json_put_bool(&json, "all", true);
    if (settings->names_by_phase)
        json_put_bool(&json, "names_by_phase", true);
    if (settings->client)
        json_put_text(&json, "client", settings->client);
    if (snapshot->loads)
        json_put_text(&json, "load_mode", snapshot->loads);
    if (snapshot->kind == SNAPSHOT_READS)
        put_formats(&json, settings);
    json_begin_array(&json, "rows");
    put_row(&json, snapshot->keys, metrics, &snapshot->total);
    json_end_array(&json);
    json_end_object(&json);
    json_writer_finish(&json);
}

static bool is_replaceable(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;

    g_autoptr(Input) input = input_open(path, NULL);
    char head[MARK_REACH] = {0};
    gssize size = input ? input_read(input, head, sizeof head - 1, NULL) : -1;

    return strstr(head, BASELINE_MARK) ||
           (size < MARK_REACH - 1 && (gssize)strspn(head, "{} \r\n") == size);
}

static size_t count_values(const struct node *node, const GPtrArray *metrics)
{
    size_t count = 2 + node->depth;

    for (guint i = 0; i < metrics->len; i++)
        count += node_has(node, metrics->pdata[i]);
    FOR_EACH_CHILD(each, node)
        count += count_values(g_tree_node_value(each), metrics);
    return count;
}

/* A baseline that could not be read again is never written. */
static bool check_limits(const struct output_file *file, const struct snapshot *snapshot,
                         const struct baseline_settings *settings, GError **error)
{
    for (enum glob_list list = 0; list < GLOB_LIST_COUNT; list++)
        if (settings->globs[list]->len - 1 > SNAPSHOT_METRIC_LIMIT)
            return fail(error, "%s: would have more --%s globs than the limit of %d", file->path,
                        GLOB_LIST_NAMES[list], SNAPSHOT_METRIC_LIMIT);
    if (ftello(file->stream) > JSON_TREE_LIMIT ||
        count_values(&snapshot->total, settings->metrics) > JSON_TREE_VALUE_LIMIT - SETTINGS_ROOM)
        return fail(
            error,
            "%s: would pass the limit of %d MiB or %d values; --fold or --exclude makes it smaller",
            file->path, JSON_TREE_LIMIT >> 20, JSON_TREE_VALUE_LIMIT);
    return true;
}

bool baseline_save(const char *path, const struct snapshot *snapshot,
                   const struct baseline_settings *settings, GError **error)
{
    if (!is_replaceable(path))
        return fail(error, "%s: is not a baseline, so it is left alone; remove it first", path);

    g_autoptr(OutputFile) file =
        output_file_open(path, (const char *[]){snapshot->source, NULL}, error);
    if (!file)
        return false;
    baseline_write(file->stream, path, snapshot, settings);
    return check_limits(file, snapshot, settings, error) && output_file_commit(file, error);
}
