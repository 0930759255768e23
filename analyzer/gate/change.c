#include "analyzer/gate/change.h"

#include "analyzer/metrics/metric.h"

struct change change_at(const struct node *node, const char *metric, double before, double after)
{
    struct change change = {.metric = metric, .before = before, .after = after};

    for (; node->parent; node = node->parent)
        change.keys[node->depth - 1] = node->name;
    return change;
}

struct change change_of(struct node_pair pair, const char *metric)
{
    return change_at(pair_node(pair), metric, node_value(pair.before, metric),
                     node_value(pair.after, metric));
}

bool change_is_vanishing(const struct change *change)
{
    return isnan(change->after) || strcmp(change->metric, METRIC_PRESENT) == 0;
}

static double difference(const struct change *change)
{
    return (isnan(change->after) ? 0 : change->after) -
           (isnan(change->before) ? 0 : change->before);
}

static int key_count(const struct change *change)
{
    int count = 0;

    for (size_t i = 0; i < SNAPSHOT_KEY_LIMIT; i++)
        count += change->keys[i] != NULL;
    return count;
}

/* That something vanished often explains the rest. */
static double weight(const struct change *change)
{
    return change_is_vanishing(change) ? INFINITY : fabs(difference(change));
}

static int compare_sizes(const void *left, const void *right)
{
    int order = COMPARE(weight(right), weight(left));

    return order ? order : key_count(right) - key_count(left);
}

void changes_sort(GArray *changes)
{
    g_array_sort(changes, compare_sizes);
}

GArray *pair_children(struct node_pair pair)
{
    GTreeNode *before = node_first_child(pair.before);
    GTreeNode *after = node_first_child(pair.after);
    GArray *pairs = before || after ? array_of(struct node_pair) : NULL;

    while (before || after) {
        int order = !before  ? 1
                    : !after ? -1
                             : strcmp(g_tree_node_key(before), g_tree_node_key(after));
        struct node_pair child = {0};

        if (order <= 0) {
            child.before = g_tree_node_value(before);
            before = g_tree_node_next(before);
        }
        if (order >= 0) {
            child.after = g_tree_node_value(after);
            after = g_tree_node_next(after);
        }
        g_array_append_val(pairs, child);
    }
    return pairs;
}

bool pair_lacks_objects(const struct snapshot *snapshot, struct node_pair pair)
{
    return pair.before && pair.after && !pair.before->children != !pair.after->children &&
           snapshot_ends_in_objects_of_files(snapshot) &&
           pair.before->depth + 1 == snapshot_depth_of(snapshot, "object");
}

char *change_place(const struct change *change, const char *const *keys)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; keys[i]; i++)
        if (change->keys[i])
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", keys[i],
                                   change->keys[i]);
    if (!text->len)
        g_string_append(text, "total");
    return g_string_free(text, false);
}

char *change_amount(const struct change *change)
{
    if (change_is_vanishing(change))
        return g_strdup("vanished");
    if (isnan(change->before))
        return g_strdup("new");
    if (change->file_is_gone)
        return g_strdup("file is gone");

    double amount = fabs(difference(change));
    char sign = change->after < change->before ? '-' : '+';
    g_autofree char *size = metric_format(change->metric, amount);
    if (change->before == 0)
        return g_strdup_printf("%c%s", sign, size);
    return g_strdup_printf("%c%s (%c%s)", sign, size, sign,
                           human_percentage(amount / fabs(change->before)).text);
}

char *change_describe(const struct change *change, const char *const *keys)
{
    g_autofree char *place = change_place(change, keys);
    g_autofree char *before = metric_format(change->metric, change->before);
    g_autofree char *after = metric_format(change->metric, change->after);
    g_autofree char *amount = change_amount(change);

    if (strcmp(change->metric, METRIC_PRESENT) == 0)
        return g_strdup_printf("%s vanished", place);
    return g_strdup_printf("%s: %s went from %s to %s, %s%s%s", place, change->metric, before,
                           after, amount, change->caller ? ", most from " : "",
                           change->caller ? change->caller : "");
}

enum style change_style(const struct change *change)
{
    if (change->file_is_gone || change_is_vanishing(change))
        return STYLE_WARNING;
    return change->after < change->before ? STYLE_GOOD : STYLE_BAD;
}

static void add_change_row(struct table *table, const struct change *change, unsigned keys)
{
    struct cell cells[SNAPSHOT_KEY_LIMIT + 6];
    g_autofree char *amount = change_amount(change);
    struct cell *cell = cells;

    for (unsigned i = 0; i < keys; i++)
        *cell++ = change->keys[i] ? cell_path(change->keys[i]) : cell_none();
    if (key_count(change) == 0)
        cells[0] = cell_path("total");
    *cell++ = cell_text(change->metric);
    *cell++ = metric_cell(change->metric, change->before);
    *cell++ = metric_cell(change->metric, change->after);
    *cell++ = metric_human_cell(change->metric, change->before);
    *cell++ = metric_human_cell(change->metric, change->after);
    *cell++ = cell_styled(cell_text(amount), change_style(change));
    table_add_cells(table, cells, cell - cells);
}

void changes_fill_table(struct table *table, const GArray *changes, const char *const *keys)
{
    unsigned count = 0;

    for (; keys[count]; count++) {
        g_autofree char *member = g_strconcat("keys.", keys[count], NULL);
        table_add_column(table, member, keys[count], COLUMN_HIDE_IF_EMPTY);
    }
    table_add_columns(table, {"metric", "metric", 0}, {"before", NULL, 0}, {"after", NULL, 0},
                      {NULL, "before", 0}, {NULL, "after", 0}, {NULL, "change", 0});
    for (guint i = 0; i < changes->len; i++)
        add_change_row(table, &g_array_index(changes, struct change, i), count);
}

void changes_add_callers(struct table *table, const GArray *changes)
{
    unsigned column = 0;

    for (guint i = 0; i < changes->len; i++) {
        const char *caller = g_array_index(changes, struct change, i).caller;

        if (caller && !column)
            column = table_add_column(table, "caller", "most from", COLUMN_KEEP_WHOLE);
        if (caller)
            table_set(table, i, column, cell_path(caller));
    }
}
