/* Memory for the copies that one system call is given in place of the program's buffers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SCRATCH_INLINE_SIZE = 256
};

/* Set `used` and `blocks` to zero. Small copies fit on the stack, and need no system call. */
struct scratch {
    size_t used;
    struct scratch_block *blocks;
    _Alignas(uint64_t) char bytes[SCRATCH_INLINE_SIZE];
};

/* As `scratch` in struct redirect_host. */
uintptr_t scratch_take(struct scratch *scratch, size_t size, bool fenced);
void scratch_free(struct scratch *scratch);
