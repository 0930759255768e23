#include "analyzer/formats/hdf5/walk/objects.h"

enum {
    V1_PREFIX_SIZE = 16,
    V2_LONGEST_PREFIX = 34,
    V2_SIZE_WIDTH = 0x03,
    V2_HAS_CREATION_ORDER = 0x04,
    V2_HAS_ATTRIBUTE_LIMITS = 0x10,
    V2_HAS_TIMES = 0x20,
};

struct reading {
    struct walk *walk;
    struct header header;
    enum header_use use;
    bool is_v2;
    unsigned flags;
    GHashTable *entered; /* a header may be borrowed too, so the walk's own set will not do */
};

static const char *structure_name(const struct reading *reading, bool is_first)
{
    if (reading->use == HEADER_OF_SUPERBLOCK)
        return HDF5_SUPERBLOCK_EXTENSION;
    return is_first ? HDF5_OBJECT_HEADER : HDF5_CONTINUATION;
}

static bool take_messages(struct reading *reading, struct bytes from, uint64_t offset)
{
    unsigned type_width = reading->is_v2 ? 1 : 2;
    unsigned padding = !reading->is_v2 ? 3 : reading->flags & V2_HAS_CREATION_ORDER ? 2 : 0;
    while (from.left >= type_width + 3 + padding) {
        struct message message = {.type = take_number(&from, type_width), .offset = offset};
        uint64_t size = take_number(&from, 2);
        message.is_shared = take_number(&from, 1) & MESSAGE_FLAG_SHARED;
        skip(&from, padding);
        message.body = take_bytes(&from, size);
        if (from.overrun)
            return false;
        if (message.type == MESSAGE_NIL)
            continue;
        if (!walk_hold(reading->walk, offset, sizeof message))
            return false;
        g_array_append_val(reading->header.messages, message);
    }
    return true;
}

static void read_block(struct reading *reading, uint64_t offset, uint64_t length, uint64_t prefix)
{
    struct walk *walk = reading->walk;
    bool is_first = g_hash_table_size(reading->entered) == 0;
    struct expected expected = {structure_name(reading, is_first), NULL, offset, length, 0};
    if (reading->is_v2) {
        expected.signature = is_first ? "OHDR" : "OCHK";
        expected.checked_length = length;
    }
    if (!g_hash_table_add(reading->entered, ADDRESS_KEY(offset))) {
        walk_damage(walk, offset, expected.structure, "continues itself: the file has a cycle");
        return;
    }
    GBytes *buffer = walk_fetch(walk, offset, length, expected.structure);
    if (!buffer)
        return;
    g_ptr_array_add(reading->header.buffers, buffer);
    if (!walk_verify(walk, buffer, &expected))
        return;

    struct bytes body = bytes_after(buffer, prefix);
    if (reading->is_v2)
        body = take_bytes(&body, body.left - CHECKSUM_SIZE);
    if (body.overrun || !take_messages(reading, body, offset))
        walk_damage(walk, offset, expected.structure, "is corrupt: its messages do not fit in it");
    else if (reading->use != HEADER_BORROWED)
        walk_add(walk, offset, length, expected.structure);
}

static void read_first_block(struct reading *reading, uint64_t address)
{
    const char *structure = structure_name(reading, true);
    g_autoptr(GBytes) start = walk_peek(reading->walk, address, V2_LONGEST_PREFIX, structure);
    if (!start)
        return;
    struct bytes from = bytes_of(start);
    reading->is_v2 = from.left > SIGNATURE_SIZE && memcmp(from.at, "OHDR\2", 5) == 0;
    if (reading->is_v2) {
        skip(&from, SIGNATURE_SIZE + 1);
        reading->flags = take_number(&from, 1);
        skip(&from, (reading->flags & V2_HAS_TIMES ? 16 : 0) +
                        (reading->flags & V2_HAS_ATTRIBUTE_LIMITS ? 4 : 0));
        uint64_t size = take_number(&from, 1 << (reading->flags & V2_SIZE_WIDTH));
        uint64_t prefix = g_bytes_get_size(start) - from.left;
        read_block(reading, address, capped_sum(prefix + CHECKSUM_SIZE, size), prefix);
    } else if (take_number(&from, 1) == 1) {
        skip(&from, 7); /* the counts of messages and of links */
        read_block(reading, address, V1_PREFIX_SIZE + take_number(&from, 4), V1_PREFIX_SIZE);
    } else {
        walk_damage(reading->walk, address, structure, "is corrupt, or of an unknown version");
    }
}

struct header *header_read(struct walk *walk, uint64_t address, enum header_use use)
{
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    struct reading reading = {.walk = walk, .use = use, .entered = entered};
    reading.header.messages = array_of(struct message);
    reading.header.buffers = pointers_freed_by(g_bytes_unref);
    read_first_block(&reading, address);

    /* Each continuation adds to the list that this goes through. */
    for (guint i = 0; i < reading.header.messages->len; i++) {
        struct message message = *header_message(&reading.header, i);
        if (message.type != MESSAGE_CONTINUATION)
            continue;
        uint64_t offset = take_address(walk, &message.body);
        uint64_t length = take_length(walk, &message.body);
        if (offset == NO_ADDRESS || length == 0)
            walk_damage(walk, message.offset, HDF5_OBJECT_HEADER, "has a corrupt continuation");
        else
            read_block(&reading, offset, length, reading.is_v2 ? SIGNATURE_SIZE : 0);
    }
    /* The count bounds one header's list; only a few headers are ever open at once. */
    walk->memory_left += reading.header.messages->len * sizeof(struct message);
    return on_heap(reading.header);
}

void header_free(struct header *header)
{
    free_all(header->messages, header->buffers, header);
}

const struct message *header_find(const struct header *header, enum message_type type)
{
    FOR_EACH(struct message, message, header->messages)
        if (message->type == type)
            return message;
    return NULL;
}
