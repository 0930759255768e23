#include "common/elf/elf.h"

const struct frame_index *elf_frame_index(const struct elf_image *image)
{
    const Elf64_Phdr *segment = elf_image_segment(image, PT_GNU_EH_FRAME);
    if (!segment || segment->p_memsz < sizeof(struct frame_index))
        return NULL;
    const struct frame_index *index = (const void *)elf_segment_range(image, segment).start;
    bool usable = index->version == 1 &&
                  index->frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
                  index->count_encoding == DW_EH_PE_udata4 &&
                  index->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
                  sizeof *index + index->count * sizeof *index->entries <= segment->p_memsz;
    return usable ? index : NULL;
}

bool elf_function_before(const struct elf_image *image, uintptr_t address,
                         struct elf_function *function)
{
    const struct frame_index *index = elf_frame_index(image);
    if (!index)
        return false;
    uintptr_t base = (uintptr_t)index;
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (base + index->entries[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;

    const struct frame_index_entry *entry = &index->entries[low - 1];
    uintptr_t start = base + entry->function, place = base + entry->description;
    struct frame_description description;
    memcpy(&description, (const void *)place, sizeof description);
    /* Agreeing with the index shows that the description is in the usual encoding too. */
    if (place + offsetof(struct frame_description, function) + description.function != start)
        return false;
    function->code = (struct address_range){start, start + description.function_size};
    function->description = place;
    function->next_start = low < index->count ? base + entry[1].function : UINTPTR_MAX;
    return true;
}
