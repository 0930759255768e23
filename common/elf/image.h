/* An ELF program or library as the loader mapped it into this process. */
#pragma once

#include "arch/libc.h"
#include <elf.h>

struct elf_image {
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

struct address_range {
    uintptr_t start, end;
};

static inline bool range_holds(struct address_range range, uintptr_t address)
{
    return address - range.start < range.end - range.start;
}

/* False unless `header` is the mapped start of a 64-bit ELF file. */
bool elf_image_at(const void *header, struct elf_image *image);

/* From the first loaded byte to the last. */
struct address_range elf_image_span(const struct elf_image *image);
struct address_range elf_segment_range(const struct elf_image *image, const Elf64_Phdr *segment);
const Elf64_Phdr *elf_image_segment(const struct elf_image *image, uint32_t type);

/* The content of the first note of this owner and type, or NULL. */
const void *elf_image_note(const struct elf_image *image, const char *owner, uint32_t type,
                           size_t *size);

static inline bool segment_is_code(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X);
}

size_t elf_image_code_size(const struct elf_image *image);
