/* Parquet: its footer, which places each column's chunk of each row group. */
#include "analyzer/formats/parquet/chunk.h"
#include "analyzer/formats/parquet/thrift.h"
#include "analyzer/formats/usage.h"

#define MAGIC "PAR1"
#define ENCRYPTED_MAGIC "PARE"

enum {
    MAGIC_SIZE = 4,
    TAIL_SIZE = 8,
};

/* The ids of the fields that are wanted, by struct. */
enum {
    FILE_ROW_GROUPS = 4,

    GROUP_COLUMNS = 1,
    GROUP_BYTES = 2,

    CHUNK_FILE = 1,
    CHUNK_METADATA = 3,
    CHUNK_OFFSET_INDEX = 4, /* and 5 for its length */
    CHUNK_COLUMN_INDEX = 6, /* and 7 */
    CHUNK_ENCRYPTION = 8,

    COLUMN_PATH = 3,
    COLUMN_STORED_SIZE = 7,
    COLUMN_DATA_OFFSET = 9,
    COLUMN_DICTIONARY_OFFSET = 11,
    COLUMN_PAGE_COUNTS = 13,
    COLUMN_BLOOM_FILTER = 14, /* and 15 */

    PAGE_COUNT = 3,
};

struct footer {
    struct mapper *mapper;
    struct varint_reader from;
    GString *path;
    bool reads_pages;
};

/* A text may start with these letters too, as "PARENT" does, but goes on as text. */
static bool recognise(const struct regular_file *file, struct slice start)
{
    if (!slice_starts_with(start, MAGIC) && !slice_starts_with(start, ENCRYPTED_MAGIC))
        return false;
    for (size_t i = MAGIC_SIZE; i < start.length; i++)
        if (g_ascii_iscntrl(start.text[i]) && !g_ascii_isspace(start.text[i]))
            return true;
    return start.length == MAGIC_SIZE || regular_file_holds(file, file->size - MAGIC_SIZE, MAGIC);
}

static uint32_t take_path(struct footer *footer, enum thrift_type type)
{
    g_string_truncate(footer->path, 0);
    for (uint64_t left = thrift_list(&footer->from, type, THRIFT_BINARY); left > 0; left--) {
        struct slice part = thrift_binary(&footer->from, THRIFT_BINARY);
        g_string_append_len(footer->path, part.text, (gssize)part.length);
        if (left > 1)
            g_string_append_c(footer->path, '.');
    }
    return mapper_name(footer->mapper, footer->path->str);
}

static uint64_t take_page_count(struct varint_reader *from, enum thrift_type type)
{
    uint64_t count = 0;
    for (uint64_t left = thrift_list(from, type, THRIFT_STRUCT); left > 0; left--) {
        uint64_t values[PAGE_COUNT + 1] = {0};
        thrift_integers(from, values, G_N_ELEMENTS(values));
        count += values[PAGE_COUNT];
    }
    return count;
}

static void take_column(struct footer *footer, struct column_chunk *chunk)
{
    struct varint_reader *from = &footer->from;
    uint64_t values[COLUMN_BLOOM_FILTER + 2] = {0};
    for (struct thrift_field field = {0}; thrift_next(from, &field);) {
        if (field.id == COLUMN_PATH)
            chunk->name = take_path(footer, field.type);
        else if (field.id == COLUMN_PAGE_COUNTS)
            chunk->page_count = take_page_count(from, field.type);
        else if (field.id < G_N_ELEMENTS(values))
            values[field.id] = thrift_integer(from, field.type);
        else
            thrift_skip(from, field.type);
    }
    chunk->stored_size = values[COLUMN_STORED_SIZE];
    chunk->data_offset = values[COLUMN_DATA_OFFSET];
    chunk->dictionary_offset = values[COLUMN_DICTIONARY_OFFSET];
    chunk->bloom_filter =
        (struct stretch){values[COLUMN_BLOOM_FILTER], values[COLUMN_BLOOM_FILTER + 1]};
}

static void take_chunk(struct footer *footer)
{
    struct varint_reader *from = &footer->from;
    struct column_chunk chunk = {.row_group = footer->mapper->layout->facts->len};
    uint64_t values[CHUNK_ENCRYPTION] = {0};
    for (struct thrift_field field = {0}; thrift_next(from, &field);) {
        chunk.is_encrypted |= field.id == CHUNK_ENCRYPTION;
        if (field.id == CHUNK_FILE)
            chunk.is_elsewhere = thrift_binary(from, field.type).length > 0;
        else if (field.id == CHUNK_METADATA && field.type == THRIFT_STRUCT)
            take_column(footer, &chunk);
        else if (field.id < G_N_ELEMENTS(values))
            values[field.id] = thrift_integer(from, field.type);
        else
            thrift_skip(from, field.type);
    }
    chunk.offset_index =
        (struct stretch){values[CHUNK_OFFSET_INDEX], values[CHUNK_OFFSET_INDEX + 1]};
    chunk.column_index =
        (struct stretch){values[CHUNK_COLUMN_INDEX], values[CHUNK_COLUMN_INDEX + 1]};
    if (!from->failed && !chunk.is_elsewhere)
        parquet_add_chunk(footer->mapper, &chunk, footer->reads_pages);
}

static void take_row_group(struct footer *footer)
{
    struct varint_reader *from = &footer->from;
    uint64_t bytes = 0;
    for (struct thrift_field field = {0}; thrift_next(from, &field);) {
        if (field.id == GROUP_COLUMNS)
            for (uint64_t left = thrift_list(from, field.type, THRIFT_STRUCT); left > 0; left--)
                take_chunk(footer);
        else if (field.id == GROUP_BYTES)
            bytes = thrift_integer(from, field.type);
        else
            thrift_skip(from, field.type);
    }
    from->failed |=
        footer->mapper->has_stopped || footer->mapper->layout->facts->len == MOST_MAPPED_BLOCKS;
    g_array_append_val(footer->mapper->layout->facts, bytes);
}

static void take_footer(struct mapper *mapper, struct stretch place, bool reads_pages)
{
    g_autoptr(GBytes) bytes = mapper_load(mapper, place.offset, place.length, "footer");
    if (!bytes)
        return;
    g_autoptr(GString) path = g_string_new(NULL);
    struct footer footer = {mapper, thrift_reader(bytes_of(bytes)), path, reads_pages};
    struct varint_reader *from = &footer.from;
    bool has_groups = false;
    for (struct thrift_field field = {0}; thrift_next(from, &field);) {
        has_groups |= field.id == FILE_ROW_GROUPS && field.type == THRIFT_LIST;
        if (field.id != FILE_ROW_GROUPS)
            thrift_skip(from, field.type);
        else
            for (uint64_t left = thrift_list(from, field.type, THRIFT_STRUCT);
                 left > 0 && !from->failed; left--)
                take_row_group(&footer);
    }
    if (from->failed || !has_groups)
        mapper_fault(mapper, "is damaged: its footer cannot be decoded past offset %" PRIu64,
                     place.offset + place.length - (from->end - from->at));
}

static bool parse(struct mapper *mapper, bool reads_pages)
{
    uint64_t size = mapper->file->size;
    mapper_add_own(mapper, 0, MAGIC_SIZE, "magic");
    struct bytes tail = mapper_peek_up_to(mapper, size - MIN(size, TAIL_SIZE), TAIL_SIZE);
    uint64_t length = take_number(&tail, 4);
    bool is_encrypted = slice_is(slice_of_bytes(tail), ENCRYPTED_MAGIC);
    if (!is_encrypted && !slice_is(slice_of_bytes(tail), MAGIC))
        return mapper_fault(mapper, "is cut, or still being written: it has no footer");
    if (length + MAGIC_SIZE + TAIL_SIZE > size)
        return mapper_fault(mapper,
                            "is damaged: its footer claims %s bytes, more than the file has",
                            human_count(length).text);
    struct stretch footer = {size - TAIL_SIZE - length, length};
    if (is_encrypted)
        mapper_fault(mapper, "its footer is encrypted, so its columns cannot be named");
    else
        take_footer(mapper, footer, reads_pages);
    return mapper_add_own(mapper, footer.offset, length, "footer") &&
           mapper_add_own(mapper, size - TAIL_SIZE, TAIL_SIZE, "footer length");
}

static struct layout *map_pages(const struct regular_file *file, bool reads_pages, char **warning)
{
    struct mapper mapper = mapper_start(file);
    parse(&mapper, reads_pages);
    return mapper_finish(&mapper, warning);
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return map_pages(file, false, warning);
}

static struct layout *map_in_full(const struct regular_file *file, char **warning)
{
    return map_pages(file, true, warning);
}

const struct file_format parquet_format = {
    .name = "parquet",
    .title = "Parquet",
    .recognise = recognise,
    .map = map,
    .extensions = "@(parquet|parq|pq)",
    .map_in_full = map_in_full,
    .judge = USAGE_JUDGE(parquet_conclude),
};
