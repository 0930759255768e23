#include "analyzer/report/rows.h"

#define KEY_SEPARATOR " / "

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

void row_finder_start(struct row_finder *finder, struct report *report,
                      const char *const *site_names)
{
    *finder = (struct row_finder){.report = report,
                                  .site_names = site_names,
                                  .names = g_ptr_array_new(),
                                  .name_numbers = g_hash_table_new(g_str_hash, g_str_equal)};
    for (unsigned i = 0; i < report->key_count; i++) {
        enum report_key key = report->keys[i];
        if (key != KEY_API && key != KEY_SITE)
            continue;
        if (!finder->namer)
            finder->namer = stack_namer_new(report->trace);
        finder->stack_names[key] = g_new0(uint32_t, report->trace->stacks->len);
    }
}

void row_finder_finish(struct row_finder *finder)
{
    if (finder->namer)
        stack_namer_finish(finder->namer, finder->report->selection);
    for (unsigned i = 0; i < KEY_COUNT; i++) {
        id_map_clear(&finder->levels[i]);
        g_free(finder->stack_names[i]);
    }
    g_ptr_array_unref(finder->names);
    g_hash_table_unref(finder->name_numbers);
}

/* Returns the name's number plus 1. */
static uint32_t intern(struct row_finder *finder, const char *name)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(finder->name_numbers, name));
    if (number)
        return number;
    char *copy = g_string_chunk_insert(finder->report->strings, name);
    g_ptr_array_add(finder->names, copy);
    g_hash_table_insert(finder->name_numbers, copy, GUINT_TO_POINTER(finder->names->len));
    return finder->names->len;
}

static uint32_t layout_value(struct row_finder *finder, struct named_layout *layout, uint32_t name)
{
    if (!layout->names)
        layout->names = g_new0(uint32_t, layout_name_count(layout->layout));
    if (!layout->names[name])
        layout->names[name] =
            intern(finder, name == LAYOUT_NO_OBJECT ? "(file)" : layout_name(layout->layout, name));
    return layout->names[name];
}

static uint32_t stack_value(struct row_finder *finder, enum report_key key, uint32_t stack)
{
    uint32_t *number = &finder->stack_names[key][stack];
    if (!*number) {
        g_autofree char *name = key == KEY_SITE && finder->site_names
                                    ? g_strdup(finder->site_names[stack])
                                : key == KEY_API ? stack_namer_api(finder->namer, stack)
                                                 : stack_namer_site(finder->namer, stack);
        *number = intern(finder, name ? name : KEYS[key].absent);
    }
    return *number;
}

/* An index into the trace; or, for the keys that have none, a name's number plus 1, or 0. */
static inline uint32_t key_value(struct row_finder *finder, enum report_key key,
                                 const struct trace_event *event, struct named_layout *layout,
                                 const struct layout_piece *piece)
{
    if (key == KEY_PHASE)
        return event->phase;
    if (key == KEY_FILE)
        return event->file;
    if (key == KEY_PROCESS)
        return event->process;
    if (key == KEY_API || key == KEY_SITE)
        return stack_value(finder, key, event->stack);
    return piece
               ? layout_value(finder, layout, key == KEY_OBJECT ? piece->object : piece->structure)
               : 0;
}

static const char *take_key(struct row_finder *finder, struct report_row *row, enum report_key key,
                            uint32_t value)
{
    const struct trace *trace = finder->report->trace;
    switch (key) {
    case KEY_PHASE:
        row->phase = value;
        return trace_phase(trace, value)->name;
    case KEY_FILE:
        row->file = value;
        return trace_file(trace, value)->path;
    case KEY_PROCESS:
        row->process = value;
        return trace_process(trace, value)->name;
    default:
        return value ? finder->names->pdata[value - 1] : KEYS[key].absent;
    }
}

G_GNUC_NO_INLINE static void add_row(struct row_finder *finder, const uint32_t *values)
{
    struct report *report = finder->report;
    struct report_row row = {.phase = TRACE_NONE, .file = TRACE_NONE, .process = TRACE_NONE};
    const char *parts[KEY_COUNT + 1] = {NULL};
    for (unsigned i = 0; i < report->key_count; i++)
        parts[i] = row.keys[i] = take_key(finder, &row, report->keys[i], values[i]);
    g_autofree char *name = g_strjoinv(KEY_SEPARATOR, (char **)parts);
    row.name = g_string_chunk_insert(report->strings, name);
    g_array_append_val(report->rows, row);
}

uint32_t row_finder_find(struct row_finder *finder, const struct trace_event *event,
                         struct named_layout *layout, const struct layout_piece *piece)
{
    const struct report *report = finder->report;
    uint32_t values[KEY_COUNT] = {0}, number = 0;
    for (unsigned i = 0; i < report->key_count; i++) {
        values[i] = key_value(finder, report->keys[i], event, layout, piece);
        number = id_map_number(&finder->levels[i], (uint64_t)number << 32 | values[i]);
    }
    if (number == report->rows->len)
        add_row(finder, values);
    return number;
}
