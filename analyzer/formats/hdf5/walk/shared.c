#include "analyzer/formats/hdf5/walk/objects.h"

enum {
    INDEX_IS_LIST = 0,
    HEAP_ID_SIZE = 8,
    SHARED_IN_HEAP = 1,
};

static void walk_index(struct walk *walk, struct bytes *from)
{
    skip(from, 1);
    bool is_list = take_number(from, 1) == INDEX_IS_LIST;
    unsigned types = take_number(from, 2);
    skip(from, 4); /* the smallest message worth sharing */
    uint64_t list_room = take_number(from, 2);
    skip(from, 2);
    uint64_t count = take_number(from, 2);
    uint64_t index = take_address(walk, from);

    if (is_list) {
        uint64_t entry = 9 + MAX(HEAP_ID_SIZE, walk->offset_size);
        uint64_t overhead = SIGNATURE_SIZE + CHECKSUM_SIZE;
        g_bytes_unref(walk_load(walk, (struct expected){HDF5_SHARED_INDEX, "SMLI", index,
                                                        overhead + list_room * entry,
                                                        overhead + count * entry}));
    } else {
        btree2_walk(walk, index,
                    &(struct btree2){HDF5_SHARED_INDEX, BTREE2_SHARED_MESSAGES, NULL, NULL});
    }

    struct fractal_heap *heap = fractal_heap_open(walk, take_address(walk, from), HDF5_SHARED_HEAP);
    g_ptr_array_add(walk->shared_heaps, heap);
    for (unsigned type = 0; type < SHARED_TYPES; type++)
        if (types >> type & 1)
            walk->heap_of_type[type] = heap;
}

void shared_walk_table(struct walk *walk, struct bytes message)
{
    skip(&message, 1);
    uint64_t address = take_address(walk, &message);
    uint64_t count = take_number(&message, 1);
    uint64_t length = SIGNATURE_SIZE + count * (14 + 2 * walk->offset_size) + CHECKSUM_SIZE;
    g_autoptr(GBytes) table =
        walk_load(walk, (struct expected){HDF5_SHARED_TABLE, "SMTB", address, length, length});
    if (!table)
        return;
    for (struct bytes from = bytes_after(table, SIGNATURE_SIZE); count > 0; count--)
        walk_index(walk, &from);
}

bool shared_get(struct walk *walk, unsigned type, struct bytes id, struct bytes *body)
{
    if (type == MESSAGE_OLD_FILL_VALUE)
        type = MESSAGE_FILL_VALUE;
    struct fractal_heap *heap = type < SHARED_TYPES ? walk->heap_of_type[type] : NULL;
    return heap && fractal_heap_get(walk, heap, id, body);
}

static bool get_committed(struct walk *walk, unsigned type, uint64_t address, struct bytes *body)
{
    if (address == NO_ADDRESS)
        return false;
    struct header *header = g_hash_table_lookup(walk->committed, ADDRESS_KEY(address));
    if (!header) {
        header = header_read(walk, address, HEADER_BORROWED);
        g_hash_table_insert(walk->committed, ADDRESS_KEY(address), header);
        walk_hold(walk, address, header->messages->len * sizeof(struct message));
        g_array_append_val(walk->unlinked, address);
    }
    if (!walk_spend(walk, address, header->messages->len))
        return false;
    const struct message *message = header_find(header, type);
    if (!message || message->is_shared)
        return false;
    *body = message->body;
    return true;
}

static bool follow(struct walk *walk, const struct message *message, struct bytes *body)
{
    struct bytes from = message->body;
    unsigned version = take_number(&from, 1);
    unsigned place = take_number(&from, 1);
    if (version < 1 || version > 3)
        return false;
    if (version == 3 && place == SHARED_IN_HEAP)
        return shared_get(walk, message->type, take_bytes(&from, HEAP_ID_SIZE), body);
    if (version == 1)
        skip(&from, 6 + walk->length_size); /* up to the address in a symbol table entry */
    return get_committed(walk, message->type, take_address(walk, &from), body);
}

bool shared_resolve(struct walk *walk, const struct message *message, struct bytes *body)
{
    if (!message)
        return false;
    *body = message->body;
    return !message->is_shared || follow(walk, message, body) ||
           walk_damage(walk, message->offset, HDF5_OBJECT_HEADER,
                       "refers to a shared message that cannot be found");
}
