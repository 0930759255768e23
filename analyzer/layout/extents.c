#include "analyzer/layout/layout.h"

#include "analyzer/ranges/ranges.h"

static const int MAX_EXTENTS = 1 << 25;

struct extent {
    uint64_t start, end;
};

static bool add_extent(void *context, const struct range_row *row, GError **error)
{
    GArray *extents = context;
    if (row->offset > INT64_MAX - row->length)
        return fail(error, "the range ends beyond the largest possible file, of 2^63 - 1 bytes");
    if (extents->len == MAX_EXTENTS)
        return fail(error, "more than the limit of %s extents", human_count(MAX_EXTENTS).text);
    array_add(extents, (struct extent){row->offset, row->offset + row->length});
    return true;
}

struct layout *layout_from_extents(struct input *input, GError **error)
{
    g_autoptr(GArray) extents = array_of(struct extent);
    if (!ranges_read(input, RANGES_LIST, add_extent, extents, error))
        return NULL;
    g_array_sort(extents, compare_by_start);

    struct layout *layout = layout_new();
    layout_set_background(layout, LAYOUT_METADATA, "metadata");
    uint64_t covered = 0;
    FOR_EACH(const struct extent, extent, extents) {
        uint64_t start = MAX(extent->start, covered);
        covered = MAX(extent->end, covered);
        if (extent->end > start)
            layout_add(layout, start, extent->end - start, LAYOUT_RAW, "raw data", "");
    }
    layout_seal(layout, NULL, NULL);
    return layout;
}

struct layout *layout_read_extents(const char *path, GError **error)
{
    g_autoptr(Input) input = input_open(path, error);
    return input ? layout_from_extents(input, error) : NULL;
}
