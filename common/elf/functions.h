/* Finds the bounds of functions in a mapped image through its unwind tables. */
#pragma once

#include "common/elf/image.h"

struct elf_function {
    struct address_range code;
    uintptr_t next_start; /* of the following function, or UINTPTR_MAX */
};

/* The last function that starts at or before `address`, which may have ended before it. */
bool elf_function_before(const struct elf_image *image, uintptr_t address,
                         struct elf_function *function);
