#include "common/elf/elf.h"

#include "common/raw_memory.h"

bool elf_image_at(const void *header, struct elf_image *image)
{
    const Elf64_Ehdr *elf = header;
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_ident[EI_CLASS] != ELFCLASS64 ||
        elf->e_phoff + elf->e_phnum * sizeof(Elf64_Phdr) > page_size())
        return false;
    image->segments = (const Elf64_Phdr *)((const char *)header + elf->e_phoff);
    image->segment_count = elf->e_phnum;
    const Elf64_Phdr *first = elf_image_segment(image, PT_LOAD);
    if (!first)
        return false;
    image->bias = (uintptr_t)header - page_down(first->p_vaddr);
    return true;
}

struct address_range elf_segment_range(const struct elf_image *image, const Elf64_Phdr *segment)
{
    uintptr_t start = image->bias + segment->p_vaddr;
    return (struct address_range){start, start + segment->p_memsz};
}

struct address_range elf_image_span(const struct elf_image *image)
{
    struct address_range span = {UINTPTR_MAX, 0};
    FOR_EACH_SEGMENT(segment, image) {
        struct address_range range = elf_segment_range(image, segment);
        if (segment->p_type == PT_LOAD)
            span = (struct address_range){MIN(span.start, page_down(range.start)),
                                          MAX(span.end, range.end)};
    }
    return span;
}

const Elf64_Phdr *elf_image_segment(const struct elf_image *image, uint32_t type)
{
    FOR_EACH_SEGMENT(segment, image)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

static bool is_loaded(const struct elf_image *image, const Elf64_Phdr *part)
{
    FOR_EACH_SEGMENT(load, image)
        if (load->p_type == PT_LOAD && load->p_flags & PF_R && part->p_vaddr >= load->p_vaddr &&
            part->p_vaddr + part->p_memsz <= load->p_vaddr + load->p_memsz)
            return true;
    return false;
}

const void *elf_image_note(const struct elf_image *image, const char *owner, uint32_t type,
                           size_t *size)
{
    size_t owner_size = strlen(owner) + 1;
    FOR_EACH_SEGMENT(segment, image) {
        if (segment->p_type != PT_NOTE || !is_loaded(image, segment))
            continue;
        struct address_range notes = elf_segment_range(image, segment);
        uintptr_t padding = segment->p_align == 8 ? 7 : 3;
        for (uintptr_t at = notes.start; at + sizeof(Elf64_Nhdr) <= notes.end;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
            uintptr_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
            if (content + note->n_descsz > notes.end)
                break;
            if (note->n_type == type && note->n_namesz >= owner_size &&
                memcmp(note + 1, owner, owner_size) == 0) {
                *size = note->n_descsz;
                return (const void *)content;
            }
            at = (content + note->n_descsz + padding) & ~padding;
        }
    }
    return NULL;
}

size_t elf_image_code_size(const struct elf_image *image)
{
    size_t size = 0;
    FOR_EACH_SEGMENT(segment, image)
        if (segment_is_code(segment))
            size += segment->p_memsz;
    return size;
}
