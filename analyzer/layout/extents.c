#include "analyzer/layout/extents.h"

#include "analyzer/base/compare.h"
#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "analyzer/input/lines.h"

#include <string.h>

#define SEPARATORS " \t,;\""

enum {
    MAX_EXTENTS = 1 << 25
};

struct extent {
    uint64_t start, end;
};

static bool is_header(const char *first, const char *second)
{
    return g_ascii_strcasecmp(first, "offset") == 0 &&
           (g_ascii_strcasecmp(second, "size") == 0 || g_ascii_strcasecmp(second, "length") == 0);
}

static bool add_line(struct line_reader *lines, GArray *extents, GError **error)
{
    if (strlen(lines->text) != lines->length)
        return line_reader_fail(lines, error, "this is not text; expected \"offset size\"");
    lines->text[strcspn(lines->text, "#")] = '\0';
    char *rest;
    const char *first = strtok_r(lines->text, SEPARATORS, &rest);
    const char *second = first ? strtok_r(NULL, SEPARATORS, &rest) : NULL;
    if (!first)
        return true;
    if (!second || strtok_r(NULL, SEPARATORS, &rest))
        return line_reader_fail(lines, error, "expected two numbers, \"offset size\"");
    if (is_header(first, second))
        return true;

    g_autoptr(GError) cause = NULL;
    uint64_t offset, size;
    if (!parse_count(first, &offset, &cause) || !parse_count(second, &size, &cause))
        return line_reader_fail(lines, error, "%s", cause->message);
    if (size > INT64_MAX || offset > INT64_MAX - size)
        return line_reader_fail(lines, error, "the range ends beyond the largest possible file");
    if (extents->len == MAX_EXTENTS)
        return line_reader_fail(lines, error, "more than %s extents",
                                human_count(MAX_EXTENTS).text);
    struct extent extent = {offset, offset + size};
    g_array_append_val(extents, extent);
    return true;
}

static gint compare_starts(gconstpointer left, gconstpointer right)
{
    const struct extent *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

struct layout *layout_from_extents(struct input *input, GError **error)
{
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(struct extent));
    g_auto(LineReader) lines = line_reader_for(input);
    while (line_reader_next(&lines, error))
        if (!add_line(&lines, extents, error))
            return NULL;
    if (lines.failed)
        return NULL;
    g_array_sort(extents, compare_starts);

    struct layout *layout = layout_new();
    layout_set_background(layout, LAYOUT_METADATA, "metadata");
    uint64_t covered = 0;
    for (guint i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);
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
