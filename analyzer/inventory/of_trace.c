#include "analyzer/inventory/inventory.h"

#include "analyzer/inventory/touches.h"
#include "analyzer/report/report.h"

/* The code that touched one file: all of it, or that of one group. */
struct members {
    const char *group;
    uint32_t file, stack;            /* any of them */
    uint64_t groups[GROUPING_COUNT]; /* of each grouping, that lie within it */
};

static int compare_members(const void *left, const void *right, void *unused UNUSED)
{
    const struct members *a = left, *b = right;
    return a->file != b->file ? COMPARE(a->file, b->file) : strcmp(a->group, b->group);
}

static struct members *members_of(GTree *all, uint32_t file, const char *group)
{
    return g_tree_lookup(all, &(struct members){group, .file = file});
}

/* A whole file's group is "". Each group that is new counts in itself and those around it. */
static GTree *gather_members(const struct touches *touches)
{
    GTree *all = g_tree_new_full(compare_members, NULL, g_free, NULL);
    FOR_EACH(const struct touch, touch, touches->all) {
        struct members *around[1 + GROUPING_COUNT];
        for (int depth = 0; depth <= GROUPING_COUNT; depth++) {
            struct members fresh = {depth ? touches->groups[depth - 1][touch->stack] : "",
                                    touch->file, .stack = touch->stack};
            if ((around[depth] = g_tree_lookup(all, &fresh)))
                continue;
            around[depth] = on_heap(fresh);
            g_tree_insert(all, around[depth], around[depth]);
            for (int outer = 0; depth && outer <= depth; outer++)
                around[outer]->groups[depth - 1]++;
        }
    }
    return all;
}

static void add_count_columns(struct table *table, bool with_functions, bool with_sites)
{
    table_add_columns(
        table, {"functions", with_functions ? "functions" : NULL, 0},
        {"sites", with_sites ? "sites" : NULL, 0}, {"reads", "reads", COLUMN_HIDE_IF_EMPTY},
        {"loads", "loads", COLUMN_HIDE_IF_EMPTY}, {"bytes", "bytes", 0}, {"read_bytes", NULL, 0},
        {"load_bytes", NULL, 0}, {"unique_bytes", "unique", 0}, {"ranges", "ranges", 0});
}

/* A call site holds no function, and lies in one. */
#define COUNT_CELLS(members, counts)                                                               \
    cell_count(MAX((members)->groups[BY_FUNCTION], 1)), cell_count((members)->groups[BY_SITE]),    \
        cell_count((counts)->reads), cell_count((counts)->loads),                                  \
        cell_bytes(report_bytes(counts)), cell_bytes((counts)->read_bytes),                        \
        cell_bytes((counts)->load_bytes), cell_bytes((counts)->unique_bytes),                      \
        cell_count((counts)->ranges)

static struct table *add_files(struct document *document, GTree *all, const struct report *report)
{
    struct table *table = document_add_table(document, "rows", "Files");
    table_add_column(table, "name", "file", 0);
    add_count_columns(table, true, true);
    FOR_EACH(const struct report_file, file, report->files) {
        const struct members *members = members_of(all, file->file, "");
        if (members)
            table_add_row(table, cell_path(trace_file(report->trace, file->file)->path),
                          COUNT_CELLS(members, &file->counts));
    }
    return table;
}

static struct table *add_groups(struct document *document, const struct touches *touches,
                                GTree *all, const struct report *report, enum grouping grouping)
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

    FOR_EACH(const struct report_row, row, report->rows) {
        const struct members *members = members_of(all, row->file, row->keys[1]);
        if (!members)
            continue;
        const struct stack_origin *origin = &touches->origins[members->stack];
        const char *path = trace_file(report->trace, row->file)->path;
        g_autofree char *file = report->files->len > 1 ? g_path_get_basename(path) : g_strdup("");
        struct cell names[] = {cell_path(origin->library), cell_path(origin->source),
                               cell_text(origin->function),
                               cell_text(origin->site ? origin->site->name : origin->function)};
        table_add_row(table, names[grouping], cell_text(file), COUNT_CELLS(members, &row->counts),
                      cell_path(path), names[BY_LIBRARY],
                      grouping >= BY_SOURCE ? names[BY_SOURCE] : cell_none(),
                      grouping >= BY_FUNCTION ? names[BY_FUNCTION] : cell_none(),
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
    g_autoptr(GPtrArray) reports = pointers_freed_by(report_free);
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
    g_autoptr(GTree) members = gather_members(touches);
    add_files(document, members, reports->pdata[0])->human_limit = top;
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
        add_groups(document, touches, members, reports->pdata[grouping], grouping)->human_limit =
            top;
    hottest_describe(touches, trace, top, document);
    symbolizer_warn(touches->symbolizer, selection);
    return true;
}
