/* A column chunk's pages, indexes and Bloom filter. Its pages always cover it exactly. */
#include "analyzer/formats/parquet/chunk.h"

#include "analyzer/formats/parquet/thrift.h"

/* The ids of fields. */
enum {
    PAGE_HEADER_TYPE = 1,
    PAGE_HEADER_STORED_SIZE = 3,
    OFFSET_INDEX_PAGES = 1,
    PAGE_LOCATION_OFFSET = 1,
    BLOOM_HEADER_BYTES = 1,
    FIELDS_WANTED = 4,
};

enum {
    USUAL_HEADER = 256,
    LONGEST_HEADER = 16 << 20, /* it may hold a page's least and greatest value */
};

struct pages {
    struct mapper *mapper;
    const struct column_chunk *chunk;
    uint64_t offset, end, count;
};

static void add_page(struct pages *pages, uint64_t end, enum page_type type)
{
    if (end == pages->offset)
        return;
    mapper_add_chunk(pages->mapper, pages->offset, end - pages->offset,
                     type == PAGE_DICTIONARY ? "dictionary page"
                     : type == PAGE_INDEX    ? "index page"
                                             : "data page",
                     pages->chunk->name, (uint64_t[]){pages->chunk->row_group, pages->count++}, 2);
    pages->offset = end;
}

static void report_damage(struct mapper *mapper, const struct column_chunk *chunk,
                          const char *structure, uint64_t offset)
{
    mapper_fault(mapper, "is damaged: the %s of %s at offset %" PRIu64 " makes no sense", structure,
                 layout_name(mapper->layout, chunk->name), offset);
}

/* Takes the integers of a struct whose length is not known, and gives that length, or 0. */
static uint64_t take_header(struct mapper *mapper, uint64_t offset, uint64_t *values)
{
    for (uint64_t length = USUAL_HEADER; length <= LONGEST_HEADER; length *= 16) {
        struct bytes bytes = mapper_peek_up_to(mapper, offset, length);
        struct varint_reader from = thrift_reader(bytes);
        thrift_integers(&from, values, FIELDS_WANTED);
        if (!from.failed)
            return from.at - bytes.at;
        if (bytes.left < length)
            break;
    }
    return 0;
}

static void add_pages_by_headers(struct pages *pages)
{
    while (pages->offset < pages->end) {
        uint64_t values[FIELDS_WANTED] = {0};
        uint64_t length = take_header(pages->mapper, pages->offset, values);
        uint64_t end = capped_sum(pages->offset + length, values[PAGE_HEADER_STORED_SIZE]);
        if (length <= 1 || end > pages->end || values[PAGE_HEADER_TYPE] > PAGE_DATA_V2) {
            report_damage(pages->mapper, pages->chunk, "page header", pages->offset);
            return;
        }
        add_page(pages, end, values[PAGE_HEADER_TYPE]);
    }
}

/* The index lists the data pages, so what comes before the first is the dictionary. */
static void add_pages_by_index(struct pages *pages)
{
    struct stretch index = pages->chunk->offset_index;
    struct varint_reader from =
        thrift_reader(mapper_peek(pages->mapper, index.offset, index.length, "offset index"));
    enum page_type type = PAGE_DICTIONARY;
    for (struct thrift_field field = {0}; thrift_next(&from, &field);) {
        if (field.id != OFFSET_INDEX_PAGES) {
            thrift_skip(&from, field.type);
            continue;
        }
        for (uint64_t left = thrift_list(&from, field.type, THRIFT_STRUCT); left > 0; left--) {
            uint64_t values[FIELDS_WANTED] = {0};
            thrift_integers(&from, values, FIELDS_WANTED);
            uint64_t start = values[PAGE_LOCATION_OFFSET];
            if ((from.failed |= start < pages->offset || start >= pages->end))
                break;
            add_page(pages, start, type);
            type = PAGE_DATA;
        }
    }
    if (from.failed)
        report_damage(pages->mapper, pages->chunk, "offset index", index.offset);
}

static void add_pages(struct mapper *mapper, const struct column_chunk *chunk, bool reads_pages)
{
    /* Writers put 0 for a page that they do not have. */
    bool has_dictionary = chunk->dictionary_offset > 0 &&
                          (chunk->dictionary_offset < chunk->data_offset || !chunk->data_offset);
    uint64_t start = has_dictionary ? chunk->dictionary_offset : chunk->data_offset;
    struct pages pages = {mapper, chunk, start, capped_sum(start, chunk->stored_size), 0};
    bool is_plain = !chunk->is_encrypted && pages.end <= mapper->file->size;
    bool is_told = chunk->page_count == 1 + (uint64_t)has_dictionary;
    if (start > pages.end)
        report_damage(mapper, chunk, "column chunk", start);
    else if (is_plain && !is_told && chunk->offset_index.length)
        add_pages_by_index(&pages);
    else if (is_plain && !is_told && reads_pages)
        add_pages_by_headers(&pages);
    if (has_dictionary && pages.offset == start)
        add_page(&pages, MIN(chunk->data_offset ?: pages.end, pages.end), PAGE_DICTIONARY);
    if (pages.offset < pages.end)
        add_page(&pages, pages.end, PAGE_DATA);
}

/* Older writers leave its length to its own header. */
static uint64_t bloom_filter_length(struct mapper *mapper, const struct column_chunk *chunk)
{
    struct stretch filter = chunk->bloom_filter;
    if (filter.length || !filter.offset || chunk->is_encrypted)
        return filter.length;
    uint64_t values[FIELDS_WANTED] = {0};
    uint64_t length = take_header(mapper, filter.offset, values);
    if (length == 0)
        report_damage(mapper, chunk, "Bloom filter", filter.offset);
    return length ? capped_sum(length, values[BLOOM_HEADER_BYTES]) : 0;
}

void parquet_add_chunk(struct mapper *mapper, const struct column_chunk *chunk, bool reads_pages)
{
    add_pages(mapper, chunk, reads_pages);
    const struct {
        const char *structure;
        struct stretch at;
    } others[] = {
        {"offset index", chunk->offset_index},
        {"column index", chunk->column_index},
        {"Bloom filter", {chunk->bloom_filter.offset, bloom_filter_length(mapper, chunk)}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i].at.length)
            mapper_add(mapper, others[i].at.offset, others[i].at.length, LAYOUT_METADATA,
                       others[i].structure, chunk->name);
}
