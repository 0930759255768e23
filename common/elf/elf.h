/* An ELF program or library as the loader mapped it into this process. */
#pragma once

#include "arch/libc.h"

#include <dwarf.h>
#include <elf.h>

struct elf_image {
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

#define FOR_EACH_SEGMENT(each, image) FOR_EACH_IN(each, (image)->segments, (image)->segment_count)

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

/* The symbols that a loaded program or library defines and imports. */

/* 0 if there is no such entry. */
uintptr_t elf_dynamic_value(const struct elf_image *image, Elf64_Sxword tag);

/* What `image` exports under this name, or NULL. */
const Elf64_Sym *elf_exported_symbol(const struct elf_image *image, const char *name);

/* The address of the function of this name that `image` exports, or 0. */
uintptr_t elf_exported_function(const struct elf_image *image, const char *name);

/* Visits each word in which the loader puts a function's address; a `lazy` one, at the
 * first call. */
typedef void elf_import_visitor(void *context, const char *name, uintptr_t slot, bool lazy);
void elf_for_each_import(const struct elf_image *image, elf_import_visitor *visit, void *context);

/* Whether the loader protects this word's page once it has filled it in. */
bool elf_ends_up_read_only(const struct elf_image *image, uintptr_t slot);

/* Finds the bounds of functions in a mapped image through its unwind tables. */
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
