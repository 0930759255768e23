#include "analyzer/inventory/inventory.h"

#include "analyzer/inventory/touches.h"
#include "analyzer/report/report.h"

/* The code in one group that touched one file. */
struct members {
    uint32_t stack; /* any of them */
    GHashTable *functions, *sites;
};

static void members_free(void *data)
{
    struct members *members = data;
    g_hash_table_unref(members->functions);
    g_hash_table_unref(members->sites);
    g_free(members);
}

static char *members_key(uint32_t file, const char *group)
{
    return g_strdup_printf("%u%s", file, group);
}

/* With no `groups`, each file has one. */
static GHashTable *gather_members(const struct touches *touches, const char *const *groups)
{
    GHashTable *all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, members_free);
    for (guint i = 0; i < touches->all->len; i++) {
        const struct touch *touch = touch_at(touches, i);
        g_autofree char *key = members_key(touch->file, groups ? groups[touch->stack] : "");
        struct members *members = g_hash_table_lookup(all, key);
        if (!members) {
            members = g_new(struct members, 1);
            *members = (struct members){touch->stack, g_hash_table_new(NULL, NULL),
                                        g_hash_table_new(NULL, NULL)};
            g_hash_table_insert(all, g_steal_pointer(&key), members);
        }
        g_hash_table_add(members->functions, (void *)touches->groups[BY_FUNCTION][touch->stack]);
        g_hash_table_add(members->sites, (void *)touches->groups[BY_SITE][touch->stack]);
    }
    return all;
}

static const struct members *members_of(GHashTable *all, uint32_t file, const char *group)
{
    g_autofree char *key = members_key(file, group);
    return g_hash_table_lookup(all, key);
}

static void add_count_columns(struct table *table, bool with_functions, bool with_sites)
{
    table_add_column(table, "functions", with_functions ? "functions" : NULL, 0);
    table_add_column(table, "sites", with_sites ? "sites" : NULL, 0);
    table_add_column(table, "reads", "reads", COLUMN_HIDE_IF_EMPTY);
    table_add_column(table, "loads", "loads", COLUMN_HIDE_IF_EMPTY);
    table_add_column(table, "bytes", "bytes", 0);
    table_add_column(table, "read_bytes", NULL, 0);
    table_add_column(table, "load_bytes", NULL, 0);
    table_add_column(table, "unique_bytes", "unique", 0);
    table_add_column(table, "ranges", "ranges", 0);
}

#define COUNT_CELLS(members, counts)                                                               \
    cell_count(g_hash_table_size((members)->functions)),                                           \
        cell_count(g_hash_table_size((members)->sites)), cell_count((counts)->reads),              \
        cell_count((counts)->loads), cell_bytes(report_bytes(counts)),                             \
        cell_bytes((counts)->read_bytes), cell_bytes((counts)->load_bytes),                        \
        cell_bytes((counts)->unique_bytes), cell_count((counts)->ranges)

static struct table *add_files(struct document *document, const struct touches *touches,
                               const struct report *report)
{
    struct table *table = document_add_table(document, "rows", "Files");
    table_add_column(table, "name", "file", 0);
    add_count_columns(table, true, true);
    g_autoptr(GHashTable) all = gather_members(touches, NULL);
    for (guint i = 0; i < report->files->len; i++) {
        const struct report_file *file = report_file(report, i);
        const struct members *members = members_of(all, file->file, "");
        if (members)
            table_add_row(table, cell_path(trace_file(report->trace, file->file)->path),
                          COUNT_CELLS(members, &file->counts));
    }
    return table;
}

static struct cell group_name(const struct stack_origin *origin, enum grouping grouping)
{
    switch (grouping) {
    case BY_LIBRARY:
        return cell_path(origin->library);
    case BY_SOURCE:
        return cell_path(origin->source);
    case BY_FUNCTION:
        return cell_text(origin->function);
    default:
        return cell_text(origin->site ? origin->site->name : origin->function);
    }
}

static struct table *add_groups(struct document *document, const struct touches *touches,
                                const struct report *report, enum grouping grouping)
{
    static const struct {
        const char *key, *title, *column;
    } labels[GROUPING_COUNT] = {{"libraries", "By library", "library"},
                                {"sources", "By source file", "source"},
                                {"functions", "By function", "function"},
                                {"sites", "By call site", "site"}};
    struct table *table =
        document_add_table(document, labels[grouping].key, labels[grouping].title);
    table_add_column(table, "name", labels[grouping].column, 0);
    table_add_column(table, NULL, "file", COLUMN_HIDE_IF_EMPTY);
    add_count_columns(table, grouping < BY_FUNCTION, grouping < BY_SITE);
    static const char *const details[] = {"file", "library", "source", "function", "line"};
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        table_add_column(table, details[i], NULL, 0);

    g_autoptr(GHashTable) all = gather_members(touches, touches->groups[grouping]);
    for (guint i = 0; i < report->rows->len; i++) {
        const struct report_row *row = report_row(report, i);
        const struct members *members = members_of(all, row->file, row->keys[1]);
        if (!members)
            continue;
        const struct stack_origin *origin = &touches->origins[members->stack];
        const char *path = trace_file(report->trace, row->file)->path;
        g_autofree char *file = report->files->len > 1 ? g_path_get_basename(path) : g_strdup("");
        table_add_row(table, group_name(origin, grouping), cell_text(file),
                      COUNT_CELLS(members, &row->counts), cell_path(path),
                      cell_path(origin->library),
                      grouping >= BY_SOURCE ? cell_path(origin->source) : cell_none(),
                      grouping >= BY_FUNCTION ? cell_text(origin->function) : cell_none(),
                      grouping == BY_SITE && origin->line ? cell_id(origin->line) : cell_none());
    }
    return table;
}

static const char *name_of_group(void *groups, uint32_t stack)
{
    return ((const char **)groups)[stack];
}

bool inventory_of_trace(struct trace_selection *selection, const struct trace_filter *filter,
                        size_t top, struct document *document, GError **error)
{
    const struct trace *trace = selection->trace;
    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Touches) touches = touches_start(scan, selection);
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        struct report_request request = {.keys = {KEY_FILE, KEY_SITE},
                                         .key_count = 2,
                                         .filter = *filter,
                                         .skip_layouts = true,
                                         .name_site = name_of_group,
                                         .site_context = touches->groups[grouping]};
        g_ptr_array_add(reports, report_start(scan, &request));
    }
    if (!scan_run(scan, "Counting", error))
        return false;
    document_add_heading(document, "%s", *trace->command ? trace->command : trace->path);
    if (!touches->all->len)
        document_add_note(document, STYLE_PLAIN, "No data file was read.");
    add_files(document, touches, reports->pdata[0])->human_limit = top;
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
        add_groups(document, touches, reports->pdata[grouping], grouping)->human_limit = top;
    hottest_describe(touches, trace, top, document);
    symbolizer_warn(touches->symbolizer, selection);
    return true;
}
