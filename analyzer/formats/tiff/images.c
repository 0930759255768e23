#include "analyzer/formats/tiff/images.h"

#include "analyzer/formats/late_library.h"

#include <tiffio.h>

// clang-format off
#define EACH_CALL(CALL)                                                                            \
    CALL(TIFFOpenOptionsAlloc) CALL(TIFFOpenOptionsFree) CALL(TIFFOpenOptionsSetMaxSingleMemAlloc) \
    CALL(TIFFOpenOptionsSetErrorHandlerExtR) CALL(TIFFOpenOptionsSetWarningHandlerExtR)            \
    CALL(TIFFClientOpenExt) CALL(TIFFClose) CALL(TIFFSetSubDirectory) CALL(TIFFGetFieldDefaulted)  \
    CALL(TIFFIsTiled) CALL(TIFFNumberOfTiles) CALL(TIFFNumberOfStrips) CALL(TIFFTileSize64)        \
    CALL(TIFFStripSize64) CALL(TIFFGetStrileOffset) CALL(TIFFGetStrileByteCount)
// clang-format on
LATE_LIBRARY(libtiff, "libtiff.so.6", EACH_CALL)

enum {
    /* A handle searches all the directories that it has seen, at each new one. */
    DIRECTORIES_PER_HANDLE = 256
};

struct images {
    const struct libtiff *calls;
    struct mapper *mapper;
    TIFF *handle;
    uint64_t offset, count;
    char *error;
};

static tmsize_t read_bytes(thandle_t context, void *buffer, tmsize_t size)
{
    struct images *images = context;
    struct bytes bytes = mapper_peek_up_to(images->mapper, images->offset, size);
    if (bytes.left)
        memcpy(buffer, bytes.at, bytes.left);
    images->offset += bytes.left;
    return (tmsize_t)bytes.left;
}

static tmsize_t write_nothing(UNUSED thandle_t context, UNUSED void *buffer, UNUSED tmsize_t size)
{
    return -1;
}

static toff_t size_of(thandle_t context)
{
    return ((struct images *)context)->mapper->file->size;
}

static toff_t seek(thandle_t context, toff_t offset, int whence)
{
    struct images *images = context;
    uint64_t base = whence == SEEK_CUR ? images->offset : whence == SEEK_END ? size_of(images) : 0;
    return images->offset = base + offset;
}

static int close_nothing(UNUSED thandle_t context)
{
    return 0;
}

/* Warnings come with no context. */
G_GNUC_PRINTF(4, 0)
static int keep_error(UNUSED TIFF *handle, void *context, UNUSED const char *module,
                      const char *format, va_list values)
{
    struct images *images = context;
    if (images && !images->error)
        images->error = g_strdup_vprintf(format, values);
    return 1;
}

struct images *images_open(struct mapper *mapper)
{
    const struct libtiff *calls = libtiff_load(mapper);
    return calls ? on_heap((struct images){calls, .mapper = mapper}) : NULL;
}

void images_close(struct images *images)
{
    g_clear_pointer(&images->handle, images->calls->TIFFClose);
    free_all(images->error, images);
}

static bool go_to(struct images *images, uint64_t directory)
{
    const struct libtiff *calls = images->calls;
    g_clear_pointer(&images->error, g_free);
    if (images->count++ % DIRECTORIES_PER_HANDLE == 0) {
        g_clear_pointer(&images->handle, calls->TIFFClose);
        TIFFOpenOptions *options = calls->TIFFOpenOptionsAlloc();
        calls->TIFFOpenOptionsSetMaxSingleMemAlloc(options, LARGEST_HEADER);
        calls->TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, images);
        calls->TIFFOpenOptionsSetWarningHandlerExtR(options, keep_error, NULL);
        images->offset = 0;
        /* Only the header at first, no mapping, and no large strip cut into smaller ones. */
        images->handle =
            calls->TIFFClientOpenExt("", "rhmc", images, read_bytes, write_nothing, seek,
                                     close_nothing, size_of, NULL, NULL, options);
        calls->TIFFOpenOptionsFree(options);
    }
    return images->handle && calls->TIFFSetSubDirectory(images->handle, directory);
}

static uint32_t field_of(const struct images *images, uint32_t tag)
{
    uint32_t value = 0;
    images->calls->TIFFGetFieldDefaulted(images->handle, tag, &value);
    return value;
}

static const char *structure_of(uint32_t subfile_type, bool is_tiled)
{
    if (subfile_type & FILETYPE_MASK)
        return is_tiled ? "mask tile" : "mask strip";
    if (subfile_type & FILETYPE_REDUCEDIMAGE)
        return is_tiled ? "overview tile" : "overview strip";
    return is_tiled ? "tile" : "strip";
}

void images_add(struct images *images, uint64_t directory, uint64_t listed, uint32_t name)
{
    const struct libtiff *calls = images->calls;
    struct mapper *mapper = images->mapper;
    if (!go_to(images, directory)) {
        mapper_fault(
            mapper, "is damaged: libtiff refuses the directory of %s at offset %" PRIu64 ": %s",
            layout_name(mapper->layout, name), directory, images->error ?: "it is unreadable");
        return;
    }
    TIFF *handle = images->handle;
    bool is_tiled = calls->TIFFIsTiled(handle);
    uint32_t width = field_of(images, TIFFTAG_IMAGEWIDTH);
    uint32_t chunk_width = is_tiled ? field_of(images, TIFFTAG_TILEWIDTH) : width;
    uint32_t chunk_height = field_of(images, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    uint64_t across = divide_up(MAX(width, 1), MAX(chunk_width, 1));
    uint64_t down = divide_up(MAX(field_of(images, TIFFTAG_IMAGELENGTH), 1), MAX(chunk_height, 1));
    uint64_t count = (is_tiled ? calls->TIFFNumberOfTiles : calls->TIFFNumberOfStrips)(handle);
    const char *structure = structure_of(field_of(images, TIFFTAG_SUBFILETYPE), is_tiled);
    bool has_planes = count > across * down;
    if (listed < count)
        mapper_fault(mapper, "is damaged: %s has %" PRIu64 " %ss, and offsets for only %" PRIu64,
                     layout_name(mapper->layout, name), count, structure, listed);

    for (uint32_t i = 0; i < MIN(count, listed) && !mapper->has_stopped; i++) {
        uint64_t place[] = {i / (across * down), i / across % down * chunk_height,
                            i % across * chunk_width};
        uint64_t offset = calls->TIFFGetStrileOffset(handle, i);
        if (offset) /* a sparse file leaves some out */
            mapper_add_chunk(mapper, offset, calls->TIFFGetStrileByteCount(handle, i), structure,
                             name, place + !has_planes, 2 + has_planes);
    }
    struct image_facts facts = {
        name, is_tiled, (is_tiled ? calls->TIFFTileSize64 : calls->TIFFStripSize64)(handle)};
    g_array_append_vals(mapper->layout->facts, &facts, sizeof facts / sizeof(uint64_t));
}
