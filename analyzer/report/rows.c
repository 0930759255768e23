#include "analyzer/report/tally.h"

#include "analyzer/formats/calls.h"

#include <stdatomic.h>

static const struct {
    const char *name;
    const char *absent; /* names the row of accesses that have no such key */
} KEYS[KEY_COUNT] = {
    [KEY_PHASE] = {"phase", NULL},
    [KEY_FILE] = {"file", NULL},
    [KEY_PROCESS] = {"process", NULL},
    [KEY_OBJECT] = {"object", "(no layout)"},
    [KEY_STRUCTURE] = {"structure", "(no layout)"},
    [KEY_API] = {"api", "(no HDF5 call)"},
    [KEY_SITE] = {"site", "(unknown)"},
    [KEY_CALLER] = {"caller", "(unknown)"},
    [KEY_DIR] = {"dir", NULL},
};

const char *report_key_name(enum report_key key)
{
    return KEYS[key].name;
}

void report_request_add_key(struct report_request *request, const char *name)
{
    for (unsigned i = 0; i < request->key_count; i++)
        if (g_str_equal(KEYS[request->keys[i]].name, name))
            return;
    for (unsigned key = 0; key < KEY_COUNT; key++)
        if (g_str_equal(KEYS[key].name, name))
            request->keys[request->key_count++] = key;
}

/* A row's number for a name that is not the trace's. */
static uint32_t number_name(struct report *report, const char *name)
{
    return 1 + names_number(&report->names, name);
}

void rows_init(struct rows *rows, struct report *report, const char *const *folds)
{
    const GArray *files = report->trace->files;
    *rows = (struct rows){.report = report,
                          .file_keys = g_new(uint32_t, files->len),
                          .folder_keys = g_new0(uint32_t, files->len),
                          .next_tag = NO_TAG + 1};
    for (unsigned i = 0; i < report->key_count; i++)
        rows->mask.of[report->keys[i]] = UINT32_MAX;
    for (uint32_t i = 0; i < files->len; i++) {
        const struct trace_file *file = trace_file(report->trace, i);
        const char *const *fold = folds;
        while (fold && *fold &&
               !globs_match_names((const char *[]){*fold, NULL}, file->path, file->opened_as))
            fold++;
        rows->file_keys[i] = fold && *fold ? files->len + number_name(report, *fold) : i;
        g_autofree char *folder = rows->mask.of[KEY_DIR] ? g_path_get_dirname(file->path) : NULL;
        if (folder)
            rows->folder_keys[i] = number_name(report, folder);
    }
}

void rows_clear(struct rows *rows)
{
    free_all(rows->file_keys, rows->folder_keys);
}

uint32_t *row_names_of(struct rows *rows, const struct layout *layout)
{
    uint32_t *numbers = g_new(uint32_t, layout_name_count(layout));
    for (uint32_t i = 0; i < layout_name_count(layout); i++)
        numbers[i] =
            number_name(rows->report, i == LAYOUT_NO_OBJECT ? "(file)" : layout_name(layout, i));
    return numbers;
}

void bins_init(struct bins *bins, struct rows *rows)
{
    static struct bin none = {.values.of[KEY_PHASE] = TRACE_NONE};
    *bins = (struct bins){.rows = rows, .all = array_of(struct bin), .last = &none};
}

static void levels_clear(struct id_map levels[KEY_COUNT])
{
    for (unsigned i = 0; i < KEY_COUNT; i++)
        id_map_clear(&levels[i]);
}

void bins_clear(struct bins *bins)
{
    levels_clear(bins->levels);
    g_array_unref(bins->all);
}

/* Level n numbers the combinations of the report's first n + 1 keys, as they are first met. */
static inline uint32_t number_of(struct id_map levels[KEY_COUNT], const struct report *report,
                                 unsigned key_count, const struct key_values *values)
{
    uint32_t number = 0;
    for (unsigned i = 0; i < key_count; i++)
        number = id_map_number(&levels[i], (uint64_t)number << 32 | values->of[report->keys[i]]);
    return number;
}

struct bin *bins_look_up(struct bins *bins, struct key_values values)
{
    const struct report *report = bins->rows->report;
    uint32_t number = number_of(bins->levels, report, report->key_count, &values);
    if (number == bins->all->len) {
        struct bin bin = {values, .tag = atomic_fetch_add(&bins->rows->next_tag, 2)};
        g_assert(bin.tag + 1 < TAG_LIMIT);
        g_array_append_val(bins->all, bin);
    }
    return bins->last = &g_array_index(bins->all, struct bin, number);
}

/* Puts names in the place of stacks. Asking in the order of stacks keeps warnings in one order. */
static void name_stacks(struct rows *rows, const GArray *bins, enum report_key key,
                        const struct report_request *request, struct stack_namer *namer)
{
    const struct trace *trace = rows->report->trace;
    g_autofree uint32_t *numbers = g_new0(uint32_t, trace->stacks->len);
    FOR_EACH(struct bin, bin, bins)
        numbers[bin->values.of[key]] = 1;
    for (uint32_t stack = 0; stack < trace->stacks->len; stack++) {
        if (!numbers[stack])
            continue;
        g_autofree char *name = key == KEY_API      ? stack_namer_api(namer, stack)
                                : key == KEY_CALLER ? stack_namer_caller(namer, stack)
                                : request->name_site
                                    ? g_strdup(request->name_site(request->site_context, stack))
                                    : stack_namer_site(namer, stack);
        numbers[stack] = number_name(rows->report, name ? name : KEYS[key].absent);
    }
    FOR_EACH(struct bin, bin, bins)
        bin->values.of[key] = numbers[bin->values.of[key]];
}

static const char *take_key(const struct rows *rows, struct report_row *row, enum report_key key,
                            uint32_t value)
{
    const struct trace *trace = rows->report->trace;
    switch (key) {
    case KEY_PHASE:
        row->phase = value;
        return trace_phase(trace, value)->name;
    case KEY_FILE:
        if (value >= trace->files->len)
            return rows->report->names.texts->pdata[value - trace->files->len - 1];
        row->file = value;
        return trace_file(trace, value)->path;
    case KEY_PROCESS:
        row->process = value;
        return trace_process(trace, value)->name;
    default:
        return value ? rows->report->names.texts->pdata[value - 1] : KEYS[key].absent;
    }
}

/* Adds a bin to the row of its first `key_count` keys, in an array of rows. Returns its number. */
static uint32_t add_to_row(const struct rows *rows, struct id_map levels[KEY_COUNT], GArray *all,
                           unsigned key_count, const struct bin *bin)
{
    struct report *report = rows->report;
    uint32_t number = number_of(levels, report, key_count, &bin->values);
    if (number == all->len) {
        struct report_row row = {.phase = TRACE_NONE, .file = TRACE_NONE, .process = TRACE_NONE};
        const char *parts[KEY_COUNT + 1] = {NULL};
        for (unsigned i = 0; i < key_count; i++)
            parts[i] = row.keys[i] =
                take_key(rows, &row, report->keys[i], bin->values.of[report->keys[i]]);
        g_autofree char *name = g_strjoinv(KEY_SEPARATOR, (char **)parts);
        row.name = key_count == 1 ? parts[0] : g_string_chunk_insert(report->strings, name);
        g_array_append_val(all, row);
    }
    counts_add(&g_array_index(all, struct report_row, number).counts, &bin->counts);
    return number;
}

/* Each row has `planes` unions: of all its ranges, and perhaps of those that fill no buffer. */
static void take_unions(GArray *rows, const struct range_union *unions, unsigned planes)
{
    for (unsigned i = 0; i < rows->len; i++, unions += planes) {
        struct report_counts *counts = &g_array_index(rows, struct report_row, i).counts;
        counts->distinct_reads = unions->distinct_reads;
        counts->unique_bytes = unions->bytes;
        counts->ranges = unions->ranges;
        counts->covered_bytes = unions[planes - 1].bytes;
    }
}

static bool is_of_stacks(enum report_key key)
{
    return key == KEY_API || key == KEY_SITE || key == KEY_CALLER;
}

/* A phase that a marker named has its row even if it read nothing, and so has a line of code. */
static uint64_t drop_rows_without_traffic(const struct report *report, GArray *rows)
{
    uint64_t lookups = 0;
    guint kept = 0;
    FOR_EACH(const struct report_row, row, rows) {
        if (counts_have_traffic(&row->counts) || report_is_by(report, KEY_CALLER) ||
            (report_is_by(report, KEY_PHASE) && trace_phase(report->trace, row->phase)->is_marked))
            g_array_index(rows, struct report_row, kept++) = *row;
        else
            lookups += counts_lookups(&row->counts);
    }
    g_array_set_size(rows, kept);
    return lookups;
}

bool rows_finish(struct rows *rows, const GArray *bins, const struct report_request *request,
                 struct coverage *coverage, GError **error)
{
    struct report *report = rows->report;
    struct stack_namer *namer = stack_namer_new(report->trace);
    for (unsigned i = 0; i < report->key_count; i++)
        if (is_of_stacks(report->keys[i]))
            name_stacks(rows, bins, report->keys[i], request, namer);
    stack_namer_finish(namer, report->selection);
    if (report_has_key(report, KEY_CALLER) && !report->trace->has_stacks)
        trace_selection_warn(report->selection, false,
                             "these callers are the nearest native ones; record with --stacks to "
                             "find your own lines, in Python too");

    /* There are no more rows than bins, and memory that stays untouched costs nothing. */
    size_t planes = report->trace->buffers->len ? 2 : 1;
    g_autofree struct range_union *of_rows = g_new0(struct range_union, planes * bins->len);
    g_autofree struct range_union *of_subtotals = g_new0(struct range_union, planes * bins->len);
    g_autofree struct range_union **by_tag = g_new(struct range_union *, rows->next_tag);
    struct id_map levels[KEY_COUNT] = {{0}};
    FOR_EACH(const struct bin, bin, bins) {
        size_t row = add_to_row(rows, levels, report->rows, report->key_count, bin);
        for (size_t plane = 0; plane < planes; plane++)
            by_tag[bin->tag + plane] = &of_rows[planes * row + plane];
        if (!request->with_subtotals)
            continue;
        row = add_to_row(rows, levels, report->subtotals, report->key_count - 1, bin);
        for (size_t plane = 0; plane < planes; plane++)
            by_tag[bin->tag + plane]->parent = &of_subtotals[planes * row + plane];
    }
    levels_clear(levels);

    bool finished = coverage_finish(coverage, by_tag, error);
    take_unions(report->rows, of_rows, planes);
    take_unions(report->subtotals, of_subtotals, planes);
    if (!request->filter.with_lookups) {
        report->rowless_lookups = drop_rows_without_traffic(report, report->rows);
        drop_rows_without_traffic(report, report->subtotals);
    }
    return finished;
}
