/* libhdf5's page buffer, which stands between its reads of a paged file and the driver. */
#pragma once

#include "analyzer/simulate/cache.h"

/* Whether reads of this length go through the buffer, rather than straight to the cache below. */
static inline bool page_buffer_takes(const struct link *link, uint64_t length)
{
    return link->model->page_buffer && length < link_page_size(link);
}

void page_buffer_read(struct cache *pages, struct cache *below, struct link *link, uint64_t start,
                      uint64_t end);
void page_buffer_clear(struct cache *pages);
