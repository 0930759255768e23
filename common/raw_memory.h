/* Memory that does not come from the program's heap. */
#pragma once

#include "arch/page.h"
#include "arch/syscall.h"

enum {
    RAW_POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, since Linux 5.14 */
};

/* From now on, memory is taken far from where the kernel puts the program's mappings. */
void raw_memory_keep_apart(void);

/* As mmap from the start of a file, at a place of our choosing. */
long raw_map(size_t size, int protection, int flags, int fd);

/* Returns zeroed pages, or NULL. They cost memory only once touched. */
void *raw_allocate(size_t size);
void raw_free(void *address, size_t size);
