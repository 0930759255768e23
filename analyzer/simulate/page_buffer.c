#include "analyzer/simulate/page_buffer.h"

#include "analyzer/formats/format.h"
#include "analyzer/simulate/lru.h"

enum {
    SUPERBLOCK_SIZE = 48 /* of a paged file; its extension follows */
};

/* The buffer is made only after the library has learnt the page size. */
static bool finds_page_size(const struct remote_file *file, uint64_t start)
{
    const struct reading_habits *habits = layout_habits(file->layout);
    return start <= SUPERBLOCK_SIZE ||
           (habits->precedes_pages && habits->precedes_pages(file->layout, start));
}

static bool may_straddle(const struct remote_file *file, uint64_t start)
{
    const struct reading_habits *habits = layout_habits(file->layout);
    return !habits->keeps_to_page || !habits->keeps_to_page(file->layout, start);
}

void page_buffer_read(struct cache *pages, struct cache *below, struct link *link, uint64_t start,
                      uint64_t end)
{
    uint64_t size = link_page_size(link);

    if (cache_is_quiet(pages, start, end))
        return;
    if (!pages->contents) {
        if (finds_page_size(link->file, start)) {
            cache_read(below, link, start, end);
            return;
        }
        pages->contents =
            lru_new(CLAMP(link->model->page_buffer / size, 1, MODEL_BLOCK_COUNT_LIMIT));
    }

    uint64_t first = start / size;
    uint64_t last = (end - 1) / size;
    if (last > first && !may_straddle(link->file, start))
        last = first;
    for (uint64_t page = first; page <= last; page++)
        if (!lru_touch(pages->contents, page))
            cache_read(below, link, page * size, MIN((page + 1) * size, link->file->size));
    cache_set_quiet(pages, last * size, (last + 1) * size);
}

void page_buffer_clear(struct cache *pages)
{
    g_clear_pointer(&pages->contents, lru_free);
}
