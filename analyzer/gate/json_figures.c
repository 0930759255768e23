#include "analyzer/gate/json_figures.h"

#include "analyzer/base/error.h"
#include "analyzer/gate/metric.h"

#include <math.h>

const char **json_strings(yajl_val array)
{
    if (!YAJL_IS_ARRAY(array) || array->u.array.len > SNAPSHOT_METRIC_LIMIT)
        return NULL;

    for (size_t i = 0; i < array->u.array.len; i++)
        if (!YAJL_IS_STRING(array->u.array.values[i]))
            return NULL;

    const char **strings = g_new0(const char *, array->u.array.len + 1);
    for (size_t i = 0; i < array->u.array.len; i++)
        strings[i] = array->u.array.values[i]->u.string;
    return strings;
}

bool json_add_figures(struct snapshot *snapshot, struct node *node, yajl_val object, GError **error)
{
    for (size_t i = 0; YAJL_IS_OBJECT(object) && i < object->u.object.len; i++) {
        const char *metric = object->u.object.keys[i];
        yajl_val value = object->u.object.values[i];

        if (!YAJL_IS_NUMBER(value) || g_str_equal(metric, METRIC_REREAD))
            continue;
        if (!YAJL_IS_DOUBLE(value) || fabs(value->u.number.d) > FIGURE_LIMIT)
            return fail(error, "%s: the %s of %s is out of range", snapshot->source, metric,
                        node->name);
        if (!snapshot_add(snapshot, node, metric, value->u.number.d))
            return fail(error, "%s: has more than %d kinds of figure", snapshot->source,
                        SNAPSHOT_METRIC_LIMIT);
    }
    return true;
}
