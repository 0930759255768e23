/*
 * TIFF and BigTIFF, and so GeoTIFF. libtiff does not tell where a directory's values are, so the
 * directories are walked here.
 */
#include "analyzer/formats/tiff/images.h"
#include "analyzer/formats/usage.h"

#include <tiff.h>

/* GDAL puts this after the header of a cloud-optimised file, with six digits and " bytes\n". */
#define GHOST_AREA "GDAL_STRUCTURAL_METADATA_SIZE="

enum {
    GHOST_LINE_SIZE = sizeof GHOST_AREA - 1 + 13,
    DEEPEST_DIRECTORY = 8,
};

/* By the type of a field. */
static const uint8_t TYPE_SIZES[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};

struct walk {
    struct mapper *mapper;
    struct images *images;
    bool is_big_endian;
    unsigned width; /* of an offset */
    GHashTable *seen;
};

struct entry {
    uint64_t tag, count, type_size;
    uint64_t values; /* where they are */
};

static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    static const char MAGICS[][4] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; start.length >= 4 && i < G_N_ELEMENTS(MAGICS); i++)
        if (memcmp(start.text, MAGICS[i], 4) == 0)
            return true;
    return false;
}

static struct fields fields_of(const struct walk *walk, uint64_t offset, const char *structure)
{
    struct fields from = fields_at(walk->mapper, offset, structure);
    from.is_big_endian = walk->is_big_endian;
    return from;
}

static const char *structure_of(uint64_t tag)
{
    switch (tag) {
    case TIFFTAG_TILEOFFSETS:
    case TIFFTAG_TILEBYTECOUNTS:
        return "tile table";
    case TIFFTAG_STRIPOFFSETS:
    case TIFFTAG_STRIPBYTECOUNTS:
        return "strip table";
    default:
        return "tag values";
    }
}

static struct entry take_entry(const struct walk *walk, struct fields *from, uint32_t name)
{
    struct entry entry = {.tag = fields_number(from, 2)};
    uint64_t type = fields_number(from, 2);
    entry.type_size = type < G_N_ELEMENTS(TYPE_SIZES) ? TYPE_SIZES[type] : 0;
    entry.count = fields_number(from, walk->width);
    entry.values = from->offset;
    uint64_t offset = fields_number(from, walk->width);
    uint64_t size = capped_product(entry.count, entry.type_size);
    if (size > walk->width)
        entry.values = offset;
    if (size == 0 || (size > walk->width && !mapper_add(walk->mapper, offset, size, LAYOUT_METADATA,
                                                        structure_of(entry.tag), name)))
        entry.count = 0;
    return entry;
}

static uint64_t add_directory(struct walk *walk, uint64_t offset, uint32_t name, unsigned depth,
                              bool is_image);

/* Each of an image's sub-images is listed, or follows one that is, or both. */
static void add_children(struct walk *walk, struct entry entry, uint32_t parent, unsigned depth)
{
    struct fields from = fields_of(walk, entry.values, "list of directories");
    bool are_images = entry.tag == TIFFTAG_SUBIFD;
    unsigned count = 0;
    for (uint64_t i = 0; i < entry.count && !from.has_failed; i++) {
        uint64_t offset = fields_number(&from, entry.type_size);
        while (offset && !g_hash_table_contains(walk->seen, GSIZE_TO_POINTER(offset))) {
            g_autofree char *name =
                g_strdup_printf("%s.%u", layout_name(walk->mapper->layout, parent), count++);
            offset =
                add_directory(walk, offset, are_images ? mapper_name(walk->mapper, name) : parent,
                              depth + 1, are_images);
        }
    }
}

/* Gives the offset of the next, or 0. */
static uint64_t add_directory(struct walk *walk, uint64_t offset, uint32_t name, unsigned depth,
                              bool is_image)
{
    if (!g_hash_table_add(walk->seen, GSIZE_TO_POINTER(offset)) || depth > DEEPEST_DIRECTORY)
        return mapper_fault(walk->mapper, "is damaged: its directories %s at offset %" PRIu64,
                            depth ? "nest too deeply" : "form a loop", offset);
    struct fields from = fields_of(walk, offset, "directory");
    g_autoptr(GArray) children = array_of(struct entry);
    uint64_t listed = 0;
    for (uint64_t left = fields_count(&from, walk->width == 8 ? 8 : 2, 4 + 2 * walk->width);
         left > 0 && !from.has_failed; left--) {
        struct entry entry = take_entry(walk, &from, name);
        if (entry.tag == TIFFTAG_TILEOFFSETS || entry.tag == TIFFTAG_STRIPOFFSETS)
            listed = entry.count;
        else if (entry.tag == TIFFTAG_SUBIFD || entry.tag == TIFFTAG_EXIFIFD ||
                 entry.tag == TIFFTAG_GPSIFD || entry.tag == TIFFTAG_INTEROPERABILITYIFD)
            g_array_append_val(children, entry);
    }
    uint64_t next = fields_number(&from, walk->width);
    if (from.has_failed)
        return 0;
    mapper_add(walk->mapper, offset, from.offset - offset, LAYOUT_METADATA,
               is_image ? "directory" : "Exif directory", name);
    if (is_image && listed)
        images_add(walk->images, offset, listed, name);
    FOR_EACH(const struct entry, entry, children)
        add_children(walk, *entry, name, depth);
    return is_image ? next : 0;
}

static void add_ghost_area(struct mapper *mapper, uint64_t offset)
{
    struct slice line = slice_of_bytes(mapper_peek_up_to(mapper, offset, GHOST_LINE_SIZE));
    int64_t size;
    if (line.length < GHOST_LINE_SIZE || !slice_starts_with(line, GHOST_AREA) ||
        !slice_to_integer((struct slice){line.text + strlen(GHOST_AREA), 6}, &size) || size < 0)
        return;
    mapper_add_own(mapper, offset, GHOST_LINE_SIZE + size, "ghost area");
    layout_set_background(mapper->layout, LAYOUT_METADATA, "tile leader or trailer");
}

static void parse(struct mapper *mapper)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct walk walk = {mapper, images_open(mapper), .seen = seen};
    if (!walk.images)
        return;
    struct fields from = fields_at(mapper, 0, "header");
    walk.is_big_endian = from.is_big_endian = fields_number(&from, 2) == TIFF_BIGENDIAN;
    walk.width = fields_number(&from, 2) == TIFF_VERSION_BIG ? 8 : 4;
    fields_skip(&from, walk.width - 4);
    uint64_t offset = fields_number(&from, walk.width);
    fields_end(&from, NULL);
    add_ghost_area(mapper, from.offset);
    if (!offset && !from.has_failed)
        mapper_fault(mapper, "is cut, or still being written: it has no directory");
    for (unsigned count = 0; offset; count++) {
        g_autofree char *name = g_strdup_printf("image %u", count);
        offset = add_directory(&walk, offset, mapper_name(mapper, name), 0, true);
    }
    images_close(walk.images);
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

const struct file_format tiff_format = {
    .name = "tiff",
    .title = "TIFF",
    .recognise = recognise,
    .map = map,
    .extensions = "@(tif?(f)|btf|tf8|svs)",
    .judge = USAGE_JUDGE(tiff_conclude),
};
