#include "analyzer/formats/hdf5/walk/containers.h"

enum {
    OLD_STRATEGY_PERSIST = 1,
    OLD_MANAGER_COUNT = 6,
    STRATEGY_PAGE = 1,
    MANAGER_COUNT = 12,
};

struct manager {
    uint64_t section_count;
    unsigned address_bits;
    uint64_t largest_section;
};

/* Sections come in sets of one size. */
static void take_sections(struct walk *walk, const struct manager *manager, struct bytes from,
                          struct layout *sections)
{
    uint64_t left = manager->section_count;
    while (left > 0 && !from.overrun) {
        uint64_t count = take_number(&from, width_for(manager->section_count));
        uint64_t size = take_number(&from, width_for(manager->largest_section));
        for (; count > 0 && left > 0 && !from.overrun; count--, left--) {
            uint64_t address = take_number(&from, divide_up(manager->address_bits, 8));
            skip(&from, 1); /* its class; those of a file carry no data */
            if (!from.overrun && walk_hold(walk, address, sizeof(struct layout_block)))
                layout_add_block(sections, (struct layout_block){
                                               .offset = capped_sum(address, walk->base),
                                               .length = size,
                                           });
        }
    }
}

void free_space_walk_manager(struct walk *walk, uint64_t address, struct layout *sections)
{
    uint64_t length = 18 + 7 * walk->length_size + walk->offset_size;
    g_autoptr(GBytes) header =
        walk_load_checked(walk, HDF5_FREE_SPACE_MANAGER, "FSHD", address, length);
    if (!header)
        return;
    struct bytes from = bytes_after(header, SIGNATURE_SIZE + 2 + 2 * walk->length_size);
    struct manager manager = {.section_count = take_length(walk, &from)};
    skip(&from, walk->length_size + 6); /* sections not stored, classes, and two percentages */
    manager.address_bits = take_number(&from, 2);
    manager.largest_section = take_length(walk, &from);

    struct expected list = {HDF5_FREE_SPACE_MANAGER, "FSSE", take_address(walk, &from), 0, 0};
    list.checked_length = take_length(walk, &from);
    list.length = take_length(walk, &from);
    if (manager.section_count == 0) {
        /* Its list may keep its space without ever being written. */
        if (list.offset != NO_ADDRESS)
            walk_add(walk, list.offset, list.length, list.structure);
        return;
    }
    g_autoptr(GBytes) buffer = walk_load(walk, list);
    if (buffer && sections)
        take_sections(walk, &manager, bytes_after(buffer, SIGNATURE_SIZE + 1 + walk->offset_size),
                      sections);
}

void free_space_walk_file(struct walk *walk, struct bytes message, struct layout *sections)
{
    unsigned version = take_number(&message, 1);
    unsigned strategy = take_number(&message, 1);
    bool persists = version == 0 ? strategy == OLD_STRATEGY_PERSIST : take_number(&message, 1);
    skip(&message, walk->length_size); /* the smallest section worth tracking */
    uint64_t page_size = version == 0 ? 0 : take_length(walk, &message);
    skip(&message, version == 0 ? 0 : 2 + walk->offset_size);
    unsigned managers = !persists ? 0 : version == 0 ? OLD_MANAGER_COUNT : MANAGER_COUNT;
    struct bytes addresses = take_bytes(&message, managers * walk->offset_size);

    /* Previews of HDF5 1.10 wrote other fields under version 0, which only the length betrays. */
    if (version > 1 || message.overrun || (version == 0 && message.left >= 8)) {
        walk_note(walk, "its file space message is not understood, so free space is unattributed");
        return;
    }
    if (version == 1 && strategy == STRATEGY_PAGE)
        walk->map->layout->page_size = page_size;
    while (addresses.left > 0)
        free_space_walk_manager(walk, take_address(walk, &addresses), sections);
}

void free_space_fill_gaps(struct walk *walk, struct layout *sections)
{
    layout_seal(sections, NULL, NULL);
    g_autoptr(GArray) gaps = array_of(struct layout_piece);
    for (size_t i = 0; i < layout_block_count(sections); i++) {
        const struct layout_block *section = &layout_blocks(sections)[i];
        if (section->offset >= walk->map->file_size)
            break;
        uint64_t length = MIN(section->length, walk->map->file_size - section->offset);
        layout_find_gaps(walk->map->layout, section->offset, length, gaps);
    }
    FOR_EACH(const struct layout_piece, gap, gaps)
        walk_add(walk, gap->offset, gap->length, HDF5_FREE_SPACE);
}
