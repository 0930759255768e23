/* How much is stored of each object, for the share that a row touched and for what none did. */
#include "analyzer/formats/recorded.h"
#include "analyzer/report/tally.h"

/* One object of one file; or with TRACE_NONE, all of that name. */
struct object {
    uint32_t file, name;
    uint64_t bytes;
    bool has_data, is_unsized;
    const char *holds;
    const struct report_row *row;
};

struct objects {
    struct report *report;
    struct id_map numbers;
    GArray *all;
};

static struct object *object_named(struct objects *objects, uint32_t file, const char *text)
{
    uint32_t name = names_number(&objects->report->names, text);
    uint32_t number = id_map_number(&objects->numbers, (uint64_t)file << 32 | name);
    if (number == objects->all->len)
        array_add(objects->all, (struct object){file, .name = name});
    return &g_array_index(objects->all, struct object, number);
}

/* The first that points into a block, as a tensor does into a storage. */
static const char *first_referrer(const struct layout *layout, const struct layout_block *block)
{
    g_autoptr(GArray) names = array_of(uint64_t);
    layout_numbers(layout, block, names);
    return names->len ? layout_name(layout, g_array_index(names, uint64_t, 0)) : NULL;
}

static void add_layout(struct objects *objects, uint32_t file, const struct layout *layout,
                       bool is_unsized)
{
    struct object *object = NULL;
    uint32_t name = LAYOUT_NO_OBJECT;
    FOR_EACH(const struct layout_block, block, layout->blocks) {
        if (block->object == LAYOUT_NO_OBJECT)
            continue;
        if (!object || block->object != name)
            object = object_named(objects, file, layout_name(layout, name = block->object));
        object->bytes += block->length;
        object->has_data |= block->kind == LAYOUT_RAW;
        object->is_unsized |= is_unsized;
        if (block->kind == LAYOUT_RAW && block->detail == LAYOUT_DETAIL_REFERRERS) {
            const char *held = first_referrer(layout, block);
            bool differs = object->holds && g_strcmp0(held, object->holds) != 0;
            object->holds = differs ? "(differs by file)" : held;
        }
    }
}

/* A store also has files that were never read. `stores` tells which could be listed. */
static void add_store(struct objects *objects, const struct report_file *file, GHashTable *stores)
{
    struct report *report = objects->report;
    g_autofree char *folder =
        recorded_store_of(trace_file(report->trace, file->file), file->layout);
    if (folder && !g_hash_table_contains(stores, folder)) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Layout) store =
            recorded_store_find(report->trace, file->layout->format, folder, &error);
        g_hash_table_insert(stores, g_strdup(folder), GINT_TO_POINTER(store != NULL));
        if (store)
            add_layout(objects, TRACE_NONE, store, false);
        else
            trace_selection_warn(report->selection, report->only_unused,
                                 "%s, so the objects of its store have no sizes", error->message);
    }
    if (!folder || !g_hash_table_lookup(stores, folder))
        add_layout(objects, TRACE_NONE, file->layout, true);
}

static unsigned place_of(const struct report *report, enum report_key key)
{
    unsigned place = 0;
    while (report->keys[place] != key)
        place++;
    return place;
}

static void add_files(struct objects *objects)
{
    const struct report *report = objects->report;
    g_autoptr(GHashTable) stores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool by_file = report_has_key(report, KEY_FILE), by_name = !by_file;
    FOR_EACH(const struct report_row, row, report->rows)
        by_name |= row->file == TRACE_NONE; /* it is folded */
    FOR_EACH(const struct report_file, file, report->files) {
        if (file->layout && by_file)
            add_layout(objects, file->file, file->layout, false);
        if (by_name && layout_store(file->layout))
            add_store(objects, file, stores);
        else if (by_name && file->layout)
            add_layout(objects, TRACE_NONE, file->layout, false);
    }
}

static void describe_object(struct report_row *row, const struct object *object)
{
    row->object_bytes = object->is_unsized ? 0 : object->bytes;
    row->holds = object->holds;
}

static struct report_row idle_row(struct report *report, const struct object *object)
{
    struct report_row row = {.name = report->names.texts->pdata[object->name],
                             .phase = TRACE_NONE,
                             .file = object->file,
                             .process = TRACE_NONE,
                             .counts.has_layout = true};
    row.keys[place_of(report, KEY_OBJECT)] = row.name;
    if (object->file != TRACE_NONE) {
        row.keys[place_of(report, KEY_FILE)] = trace_file(report->trace, object->file)->path;
        g_autofree char *name = g_strjoin(KEY_SEPARATOR, row.keys[0], row.keys[1], NULL);
        row.name = g_string_chunk_insert(report->strings, name);
    }
    return row;
}

/* What only filled a buffer covers nothing: it was fetched, and not needed. */
static void keep_unused(const struct objects *objects)
{
    struct report *report = objects->report;
    GArray *used_rows = g_steal_pointer(&report->rows);
    report->rows = array_of(struct report_row);
    FOR_EACH(const struct object, object, objects->all) {
        const struct report_row *used = object->row;
        if (!object->has_data)
            continue;
        report->objects.all++;
        report->objects.all_bytes += object->bytes;
        if (used && used->counts.raw_bytes && used->counts.covered_bytes) {
            report->objects.hardly_used += used->counts.covered_bytes < object->bytes / 4;
            continue;
        }
        struct report_row row = used ? *used : idle_row(report, object);
        describe_object(&row, object);
        g_array_append_val(report->rows, row);
        counts_add(&report->objects.unused_counts, &row.counts);
        report->objects.unused++;
        report->objects.unused_bytes += object->bytes;
    }
    g_array_unref(used_rows);
}

void report_size_objects(struct report *report)
{
    g_autoptr(GArray) all = array_of(struct object);
    struct objects objects = {report, .all = all};
    add_files(&objects);
    unsigned place = place_of(report, KEY_OBJECT);
    FOR_EACH(struct report_row, row, report->rows) {
        struct object *object = object_named(&objects, row->file, row->keys[place]);
        describe_object(row, object);
        object->row = row;
    }
    if (report->only_unused)
        keep_unused(&objects);
    if (report->only_unused && !report->trace->traces_loads)
        trace_selection_warn(report->selection, true,
                             "loads were not traced, so an object that was used through a mapping "
                             "is listed as unused; record without --loads off");
    id_map_clear(&objects.numbers);
}
