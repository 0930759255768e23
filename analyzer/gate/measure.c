#include "analyzer/gate/measure.h"

#include "analyzer/base/error.h"
#include "analyzer/gate/baseline.h"
#include "analyzer/gate/saved.h"

/* By its "command", or else by its members, since the scripts that came before wrote none. */
static bool recognise(json_t *root, enum snapshot_kind *kind)
{
    const char *command = json_member_string(root, "command");

    if (command)
        return snapshot_kind_named(command, kind);
    if (json_member(root, "observations", JSON_OBJECT))
        *kind = SNAPSHOT_IB_TRACE;
    else if (json_member(root, "by", JSON_STRING))
        *kind = SNAPSHOT_READS;
    else if (json_member(root, "files", JSON_ARRAY))
        *kind = SNAPSHOT_DEVICES;
    else
        return false;
    return true;
}

static bool check_saved(const char *name, json_t *root, enum snapshot_kind *kind, GError **error)
{
    json_t *schema = json_member(root, "schema", JSON_REAL);

    if (json_object_get(root, BASELINE_MARK))
        return fail(error, "%s: is a baseline, which goes after check's --baseline", name);
    if (schema && json_real_value(schema) != 1)
        return fail(error, "%s: has schema %g, and this readscope reads schema 1", name,
                    json_real_value(schema));
    return recognise(root, kind) ||
           fail(error, "%s: is neither a trace nor the JSON of report, ib-trace, kernels or spyre",
                name);
}

static bool read_saved(struct snapshot *snapshot, json_t *root, const char *const *folds,
                       GError **error)
{
    json_t *warnings = json_member(root, "warnings", JSON_ARRAY);

    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            g_ptr_array_add(snapshot->warnings,
                            g_strdup(json_string_value(json_array_get(warnings, i))));
    switch (snapshot->kind) {
    case SNAPSHOT_IB_TRACE:
        return read_saved_ib_trace(snapshot, root, error);
    case SNAPSHOT_KERNELS:
        return read_saved_kernels(snapshot, root, error);
    case SNAPSHOT_DEVICES:
        return read_saved_devices(snapshot, root, folds, error);
    default:
        return read_saved_report(snapshot, root, folds, error);
    }
}

struct snapshot *measure_saved(struct input *input, const char *const *folds, GError **error)
{
    json_auto_t *root = json_read(input, error);
    enum snapshot_kind kind;

    if (!root || !check_saved(input_name(input), root, &kind, error))
        return NULL;

    g_autoptr(Snapshot) snapshot = snapshot_new(input_name(input), kind);
    return read_saved(snapshot, root, folds, error) ? g_steal_pointer(&snapshot) : NULL;
}

bool measures_as_trace(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

struct snapshot *measure(const char *path, const struct measuring *how, GError **error)
{
    if (measures_as_trace(path))
        return measure_trace(path, how, error);

    g_autoptr(Input) input = input_open(path, error);
    if (!input)
        return NULL;
    if (how->client) {
        error_set(error, ERROR_INPUT, "%s: is not a trace, so its requests cannot be simulated",
                  path);
        return NULL;
    }
    return measure_saved(input, how->folds, error);
}
