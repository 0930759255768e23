#include "analyzer/formats/recorded.h"

#include "analyzer/base/output_file.h"
#include "analyzer/layout/varint.h"

#include <zlib.h>

#define MAGIC "RSCOPMAP"

enum {
    MAGIC_SIZE = 8,
    VERSION = 2,
    CRC_SIZE = 4,
    NAME_DIGITS = 32,
    LARGEST_MAP = 1 << 30,
    LARGEST_COUNT = 1 << 25,
};

static void append_text(GByteArray *bytes, const char *text)
{
    g_byte_array_append(bytes, (const uint8_t *)text, strlen(text) + 1);
}

static void append_numbers(GByteArray *bytes, const GArray *numbers)
{
    varint_append(bytes, numbers->len);
    for (guint i = 0; i < numbers->len; i++)
        varint_append(bytes, g_array_index(numbers, uint64_t, i));
}

static void append_blocks(GByteArray *bytes, const struct layout *layout)
{
    g_autoptr(GArray) numbers = array_of(uint64_t);
    uint64_t end = 0;
    varint_append(bytes, layout_block_count(layout));
    for (size_t i = 0; i < layout_block_count(layout); i++) {
        const struct layout_block *block = &layout_blocks(layout)[i];
        layout_numbers(layout, block, numbers);
        const uint64_t fields[] = {block->offset - end, block->length, block->structure,
                                   block->object,       block->kind,   block->detail};
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++)
            varint_append(bytes, fields[field]);
        append_numbers(bytes, numbers);
        end = block->offset + block->length;
    }
}

static uint32_t little_endian_crc(const uint8_t *data, size_t size)
{
    return GUINT32_TO_LE(crc32_z(0, data, size));
}

GByteArray *stored_map_encode(const struct layout *layout, struct file_state file,
                              const char *warning)
{
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const uint8_t *)MAGIC, MAGIC_SIZE);
    varint_append(bytes, VERSION);
    append_text(bytes, file.path);
    varint_append(bytes, file.size);
    varint_append(bytes, file.modified_ns);
    append_text(bytes, warning ? warning : "");
    varint_append(bytes, layout_page_size(layout));
    varint_append(bytes, layout_name_count(layout));
    for (uint32_t name = 0; name < layout_name_count(layout); name++)
        append_text(bytes, layout_name(layout, name));
    append_blocks(bytes, layout);
    append_text(bytes, layout->format ? layout->format->name : "");
    varint_append(bytes, layout->is_partial);
    struct layout_piece background = layout_at(layout, UINT64_MAX);
    varint_append(bytes, background.kind);
    varint_append(bytes, background.structure);
    append_numbers(bytes, layout->facts);
    uint32_t crc = little_endian_crc(bytes->data, bytes->len);
    return g_byte_array_append(bytes, (const uint8_t *)&crc, CRC_SIZE);
}

static const char *take_text(struct varint_reader *from)
{
    const uint8_t *text = from->at, *end = memchr(text, 0, from->end - text);
    if (!end) {
        from->failed = true;
        return "";
    }
    from->at = end + 1;
    return (const char *)text;
}

static uint64_t take_below(struct varint_reader *from, uint64_t limit)
{
    uint64_t number = varint_take(from);
    from->failed |= number >= limit;
    return from->failed ? 0 : number;
}

/* Each item takes a byte at least. */
static uint64_t take_count(struct varint_reader *from)
{
    uint64_t count = take_below(from, from->end - from->at + 1);
    if (count > LARGEST_COUNT)
        *from = (struct varint_reader){from->end, from->end, .failed = true, .is_past_limit = true};
    return from->failed ? 0 : count;
}

static void take_blocks(struct varint_reader *from, struct layout *layout)
{
    g_autoptr(GArray) numbers = array_of(uint64_t);
    uint32_t names = layout_name_count(layout);
    uint64_t end = 0;
    for (uint64_t count = take_count(from); count > 0 && !from->failed; count--) {
        struct layout_block block = {.offset = end + take_below(from, UINT64_MAX - end)};
        block.length = take_below(from, UINT64_MAX - block.offset);
        block.structure = take_below(from, names);
        block.object = take_below(from, names);
        block.kind = take_below(from, LAYOUT_KIND_COUNT);
        block.detail = take_below(from, LAYOUT_DETAIL_COUNT);
        g_array_set_size(numbers, take_count(from));
        for (guint i = 0; i < numbers->len; i++)
            g_array_index(numbers, uint64_t, i) = block.detail == LAYOUT_DETAIL_REFERRERS
                                                      ? take_below(from, names)
                                                      : varint_take(from);
        if (numbers->len > 0)
            block.numbers = layout_store_numbers(layout, (uint64_t *)numbers->data, numbers->len);
        layout_add_block(layout, block);
        end = block.offset + block.length;
    }
}

/* A format that is not known here still has its blocks. */
static void take_format(struct varint_reader *from, struct layout *layout)
{
    layout->format = format_named(take_text(from));
    layout->is_partial = take_below(from, 2);
    enum layout_kind kind = take_below(from, LAYOUT_KIND_COUNT);
    layout_set_background(layout, kind,
                          layout_name(layout, take_below(from, layout_name_count(layout))));
    GArray *facts = g_array_set_size(layout->facts, take_count(from));
    for (guint i = 0; i < facts->len; i++)
        g_array_index(facts, uint64_t, i) = varint_take(from);
}

static struct layout *take_layout(struct varint_reader *from, uint64_t version)
{
    struct layout *layout = layout_new();
    layout->page_size = varint_take(from);
    uint64_t names = take_count(from);
    for (uint64_t name = 0; name < names && !from->failed; name++) {
        uint32_t number = layout_intern(layout, take_text(from));
        from->failed |= number != name;
    }
    take_blocks(from, layout);
    if (version == 1)
        layout->format = format_named("hdf5"); /* the only one that it could hold */
    else
        take_format(from, layout);
    layout_seal(layout, NULL, NULL);
    return layout;
}

static bool open_map(const uint8_t *data, size_t size, struct varint_reader *from,
                     uint64_t *version, GError **error)
{
    if (size <= MAGIC_SIZE + CRC_SIZE || memcmp(data, MAGIC, MAGIC_SIZE) != 0)
        return fail(error, "not a stored map");
    if (size > LARGEST_MAP)
        return fail(error, "the map is larger than the limit of 1 GiB");
    *from = (struct varint_reader){.at = data + MAGIC_SIZE, .end = data + size - CRC_SIZE};
    *version = varint_take(from);
    if (*version < 1 || *version > VERSION)
        return fail(error, "the map has version %" PRIu64 ", and this readscope reads only 1 to %d",
                    *version, VERSION);
    uint32_t crc = little_endian_crc(data, size - CRC_SIZE);
    return memcmp(from->end, &crc, CRC_SIZE) == 0 || fail(error, "the map is cut or damaged");
}

struct layout *stored_map_decode(const uint8_t *data, size_t size, struct file_state file,
                                 char **warning, GError **error)
{
    struct varint_reader from;
    uint64_t version;
    if (!open_map(data, size, &from, &version, error))
        return NULL;
    if (strcmp(take_text(&from), file.path) != 0 || varint_take(&from) != file.size ||
        varint_take(&from) != file.modified_ns)
        return fail_null(error, "the map is not of %s as it was recorded", file.path);
    const char *stored_warning = take_text(&from);
    g_autoptr(Layout) layout = take_layout(&from, version);
    if (from.is_past_limit)
        return fail_null(error, "the map has a count above the limit of 33,554,432");
    if (from.failed || from.at != from.end)
        return fail_null(error, "the map is damaged at offset %td", from.at - data);
    /* Version 1 tells damage only by its warning: a fault has an offset, and a remark has none. */
    if (version == 1)
        layout->is_partial =
            strstr(stored_warning, " at offset ") || strstr(stored_warning, " tells the rest");
    *warning = *stored_warning ? g_strdup(stored_warning) : NULL;
    return g_steal_pointer(&layout);
}

static char *map_path(const char *folder, const char *file)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, file, -1);
    return g_strdup_printf("%s/%.*s.map", folder, NAME_DIGITS, digest);
}

bool stored_map_save(const char *folder, const struct layout *layout, struct file_state file,
                     const char *warning, GError **error)
{
    g_autofree char *path = map_path(folder, file.path);
    g_autoptr(GByteArray) bytes = stored_map_encode(layout, file, warning);
    g_autoptr(OutputFile) output = output_file_open(path, NULL, error);
    if (!output)
        return false;
    /* It holds names, so it is as private as the rest of the trace. */
    struct stat status;
    if (stat(folder, &status) != 0 || fchmod(fileno(output->stream), status.st_mode & 0666) != 0 ||
        fwrite(bytes->data, 1, bytes->len, output->stream) != bytes->len)
        return fail_errno(error, path);
    return output_file_commit(output, error);
}

struct layout *stored_map_load(const char *folder, struct file_state file, char **warning,
                               GError **error)
{
    g_autofree char *path = map_path(folder, file.path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_auto(RegularFile) map = regular_file_open(path, error);
    if (map.descriptor < 0)
        return NULL;
    g_autoptr(GMappedFile) contents = g_mapped_file_new_from_fd(map.descriptor, FALSE, error);
    struct layout *layout =
        contents ? stored_map_decode((uint8_t *)g_mapped_file_get_contents(contents),
                                     g_mapped_file_get_length(contents), file, warning, error)
                 : NULL;
    g_prefix_error(error, "%s: ", path);
    return layout;
}
