/* Selections as h5py and NumPy write them. */
#include "analyzer/formats/hdf5/advice/workload.h"

static void clear_row(void *row)
{
    g_free(((struct wanted *)row)->name);
}

struct workload *workload_new(void)
{
    GArray *rows = array_of(struct wanted);
    g_array_set_clear_func(rows, clear_row);
    return on_heap(
        (struct workload){g_byte_array_new(), rows, .warnings = pointers_freed_by(g_free)});
}

void workload_free(struct workload *workload)
{
    free_all(workload->script, workload->rows, workload->warnings, workload);
}

/* Leaves the number alone for an empty text. */
static bool take_integer(char *text, int64_t *number, GError **error)
{
    g_autoptr(GString) digits = g_string_new(g_strstrip(text));
    g_string_replace(digits, "_", "", 0);
    return !*text ||
           g_ascii_string_to_signed(digits->str, 10, -INT64_MAX, INT64_MAX, number, NULL) ||
           fail(error, "'%s' is not a whole number; an axis takes an index or START:STOP:STEP",
                text);
}

static int64_t within(int64_t index, int64_t length)
{
    return CLAMP(index < 0 ? index + length : index, 0, length);
}

static bool parse_span(const char *text, unsigned axis, int64_t length, struct span *span,
                       GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    guint count = g_strv_length(parts);
    int64_t numbers[] = {0, length, 1};
    if (count == 0 || count > G_N_ELEMENTS(numbers))
        return fail(error, "axis %u has '%s', which is no index and no slice", axis, text);
    for (guint i = 0; i < count; i++)
        if (!take_integer(parts[i], &numbers[i], error))
            return false;
    if (count == 1 && (numbers[0] < -length || numbers[0] >= length))
        return fail(error, "index %s is outside axis %u, which has %" PRId64, text, axis, length);
    int64_t start = within(numbers[0], length), step = numbers[2];
    int64_t stop = count == 1 ? start + 1 : within(numbers[1], length);
    if (step < 1)
        return fail(error, "the step of '%s' must be 1 or more", text);
    if (stop <= start)
        return fail(error, "'%s' selects nothing of axis %u, which has %" PRId64, text, axis,
                    length);
    *span = (struct span){start, (stop - start - 1) / step + 1, MIN(step, length)};
    return true;
}

bool parse_spans(const char *text, const struct hdf5_dataset *dataset, struct span *spans,
                 GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    guint count = 0, ellipses = 0;
    for (; items[count]; count++)
        ellipses += strcmp(g_strstrip(items[count]), "...") == 0;
    if (count > 0 && (!*items[count - 1] || (count == 1 && strcmp(*items, "()") == 0)))
        count--;
    if (ellipses > 1)
        return fail(error, "'...' can stand only once");
    if (count - ellipses > dataset->rank)
        return fail(error, "it has %u ind%s, and the dataset has %" PRIu64 " ax%ss",
                    count - ellipses, count - ellipses == 1 ? "ex" : "ices", dataset->rank,
                    dataset->rank == 1 ? "i" : "e");

    for (unsigned axis = 0; axis < dataset->rank; axis++)
        spans[axis] = (struct span){0, dataset->axes[axis].length, 1};
    for (guint i = 0, axis = 0; i < count; i++, axis++) {
        if (strcmp(items[i], "...") == 0)
            axis += dataset->rank - count;
        else if (!parse_span(items[i], axis, MIN(dataset->axes[axis].length, INT64_MAX),
                             &spans[axis], error))
            return false;
    }
    return true;
}

static void open_all(GByteArray *script, const struct hdf5_map *map)
{
    for (uint32_t name = 0; name < layout_name_count(map->layout); name++) {
        const char *path = layout_name(map->layout, name);
        if (*path != '/')
            continue;
        script_add(script, STEP_OBJECT, path);
        script_add(script, STEP_ATTRIBUTES, NULL);
    }
}

bool workload_add_selection(struct workload *workload, const struct hdf5_map *map, const char *path,
                            const char *text, GError **error)
{
    g_autofree char *name = g_strdup(text);
    const char *indexes = "";
    /* A name may have brackets or spaces of its own. */
    const struct hdf5_dataset *dataset = hdf5_find_dataset(map, path, name, NULL);
    char *bracket = dataset ? NULL : strrchr(g_strstrip(name), '[');
    if (bracket) {
        char *end = strchr(bracket, ']');
        if (!end || end[1])
            return fail_usage(error, "--select '%s': not DATASET[INDEX, START:STOP:STEP, ...]",
                              text);
        *bracket = *end = '\0';
        indexes = bracket + 1;
        dataset = hdf5_find_dataset(map, path, name, NULL);
    }
    if (!dataset && !(dataset = hdf5_find_dataset(map, path, g_strstrip(name), error)))
        return false;
    if (dataset->storage >= HDF5_VIRTUAL)
        return fail(error, "%s: %s has its data in other %s, which no repack of this file changes",
                    path, name, dataset->storage == HDF5_VIRTUAL ? "datasets" : "files");
    if (dataset->bytes == 0)
        return fail(error, "%s: %s has no elements to select", path, name);
    struct span spans[HDF5_MAX_RANK];
    if (!parse_spans(indexes, dataset, spans, error)) {
        g_prefix_error(error, "%s: --select '%s': ", path, text);
        return false;
    }
    script_add(workload->script, STEP_PHASE, phase_of_row(workload->rows->len).text);
    script_add(workload->script, STEP_OPEN, NULL);
    if (workload->opens_all)
        open_all(workload->script, map);
    script_add(workload->script, STEP_OBJECT, name);
    script_add_read(workload->script, spans, dataset->rank);
    array_add(workload->rows, (struct wanted){g_strdup(text), dataset, false});
    return true;
}
