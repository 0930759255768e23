/* Finds the bounds of functions in a mapped image through its unwind tables. */
#pragma once

#include "common/elf/image.h"

#include <dwarf.h>

struct frame_index_entry {
    int32_t function;
    int32_t description;
};

/* The LSB's .eh_frame_hdr, in the one form that linkers write. */
struct frame_index {
    uint8_t version;
    uint8_t frames_encoding;
    uint8_t count_encoding;
    uint8_t entry_encoding;
    int32_t frames;
    uint32_t count;
    struct frame_index_entry entries[];
};

struct frame_description {
    uint32_t size;
    uint32_t common_part;
    int32_t function;
    uint32_t function_size;
};

/* The image's .eh_frame_hdr, or NULL. */
const struct frame_index *elf_frame_index(const struct elf_image *image);

struct elf_function {
    struct address_range code;
    uintptr_t description; /* where its struct frame_description lies */
    uintptr_t next_start;  /* of the following function, or UINTPTR_MAX */
};

/* The last function that starts at or before `address`, which may have ended before it. */
bool elf_function_before(const struct elf_image *image, uintptr_t address,
                         struct elf_function *function);
