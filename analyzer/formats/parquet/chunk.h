/* One column's part of a row group. */
#pragma once

#include "analyzer/formats/findings.h"
#include "analyzer/formats/mapper.h"

enum page_type {
    PAGE_DATA = 0,
    PAGE_INDEX = 1,
    PAGE_DICTIONARY = 2,
    PAGE_DATA_V2 = 3,
};

struct stretch {
    uint64_t offset, length;
};

/* What the footer says of it; 0 for what it does not. */
struct column_chunk {
    uint64_t row_group;
    uint32_t name;
    uint64_t stored_size, data_offset, dictionary_offset, page_count;
    struct stretch offset_index, column_index, bloom_filter;
    bool is_elsewhere, is_encrypted;
};

/* `reads_pages` allows a read of each page's header, where nothing else tells the pages apart. */
void parquet_add_chunk(struct mapper *mapper, const struct column_chunk *chunk, bool reads_pages);

/* A layout's facts are the size of each row group before compression. */
const char *parquet_conclude(const void *usage, GArray *findings);
