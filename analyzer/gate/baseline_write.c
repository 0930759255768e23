#include "analyzer/gate/baseline.h"

#include "analyzer/base/compare.h"
#include "analyzer/base/error.h"
#include "analyzer/base/output_file.h"
#include "analyzer/input/json.h"
#include "analyzer/metrics/metric.h"
#include "analyzer/output/json_writer.h"

#include <string.h>

enum {
    MARK_REACH = 4096,
    SETTINGS_ROOM = 1024, /* more values than stand before the rows */
    ONE_ROW_A_LINE = 2,   /* so that a review shows just the rows that changed */
};

struct writing {
    struct json_writer json;
    const struct snapshot *snapshot;
    GPtrArray *metrics;
};

static void put_row(struct writing *writing, const struct node *node)
{
    struct json_writer *json = &writing->json;

    json_begin_object(json, NULL);
    json_begin_object(json, "keys");
    for (unsigned depth = 1; depth <= node->depth; depth++)
        json_put_text(json, writing->snapshot->keys[depth - 1], node_key(node, depth));
    json_end_object(json);
    for (guint i = 0; i < writing->metrics->len; i++) {
        const char *metric = writing->metrics->pdata[i];

        if (node_has(node, metric))
            json_put(json, metric, metric_cell(metric, node_value(node, metric)));
    }
    json_end_object(json);
    FOR_EACH_CHILD(each, node)
        put_row(writing, g_tree_node_value(each));
}

static void put_strings(struct json_writer *json, const char *key, const GPtrArray *strings)
{
    struct json_writer line = json_writer_new(NULL, 0);

    json_put_texts(&line, NULL, strings);

    g_autofree char *text = json_writer_finish(&line);
    json_put(json, key, cell_json(text));
}

static void put_settings(struct writing *writing, const struct baseline_settings *settings)
{
    const struct snapshot *snapshot = writing->snapshot;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) folds = g_ptr_array_new();

    for (const char *const *key = snapshot->keys; *key; key++)
        g_ptr_array_add(keys, (char *)*key);
    /* An absolute glob is of this machine, so it has to be given again each time. */
    for (const char *const *glob = baseline_folds(settings); *glob; glob++)
        if (**glob != '/')
            g_ptr_array_add(folds, (char *)*glob);

    json_put_text(&writing->json, "kind", SNAPSHOT_KIND_NAMES[snapshot->kind]);
    put_strings(&writing->json, "by", keys);
    put_strings(&writing->json, "metrics", writing->metrics);
    if (folds->len)
        put_strings(&writing->json, "fold", folds);
    if (settings->client)
        json_put_text(&writing->json, "client", settings->client);
    if (snapshot->loads)
        json_put_text(&writing->json, "load_mode", snapshot->loads);
}

void baseline_write(FILE *out, const struct snapshot *snapshot,
                    const struct baseline_settings *settings)
{
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    struct writing writing = {json_writer_new(out, ONE_ROW_A_LINE), snapshot, metrics};

    g_ptr_array_extend(metrics, settings->metrics, NULL, NULL);
    g_ptr_array_sort(metrics, compare_texts);
    json_begin_object(&writing.json, NULL);
    json_put_count(&writing.json, "schema", 1);
    json_put_count(&writing.json, BASELINE_MARK, BASELINE_VERSION);
    put_settings(&writing, settings);
    json_begin_array(&writing.json, "rows");
    put_row(&writing, &snapshot->total);
    json_end_array(&writing.json);
    json_end_object(&writing.json);
    json_writer_finish(&writing.json);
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
    if (settings->folds->len - 1 > SNAPSHOT_METRIC_LIMIT)
        return fail(error, "%s: would have more folds than the limit of %d", file->path,
                    SNAPSHOT_METRIC_LIMIT);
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
    baseline_write(file->stream, snapshot, settings);
    return check_limits(file, snapshot, settings, error) && output_file_commit(file, error);
}
