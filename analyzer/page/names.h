/* The page's table of names, which its data refers to by number. Its size is bounded. */
#pragma once

#include "analyzer/output/json_writer.h"

enum {
    PAGE_NO_NAME = 0,       /* "" */
    PAGE_NAME_LEFT_OUT = 1, /* there was no room for it */
};

typedef struct page_names PageNames;

struct page_names *page_names_new(void);
void page_names_free(struct page_names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PageNames, page_names_free)

/* `name` may be NULL. A very long one is shortened. */
uint32_t page_names_number(struct page_names *names, const char *name);
void page_names_write(const struct page_names *names, struct json_writer *json);
