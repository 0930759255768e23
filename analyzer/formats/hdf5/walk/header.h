/* Object headers of both versions, as lists of messages. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

enum message_type {
    MESSAGE_NIL = 0x00,
    MESSAGE_DATASPACE = 0x01,
    MESSAGE_LINK_INFO = 0x02,
    MESSAGE_DATATYPE = 0x03,
    MESSAGE_OLD_FILL_VALUE = 0x04,
    MESSAGE_FILL_VALUE = 0x05,
    MESSAGE_LINK = 0x06,
    MESSAGE_EXTERNAL_FILES = 0x07,
    MESSAGE_LAYOUT = 0x08,
    MESSAGE_FILTERS = 0x0b,
    MESSAGE_ATTRIBUTE = 0x0c,
    MESSAGE_SHARED_TABLE = 0x0f,
    MESSAGE_CONTINUATION = 0x10,
    MESSAGE_SYMBOL_TABLE = 0x11,
    MESSAGE_BTREE_K = 0x13,
    MESSAGE_DRIVER_INFO = 0x14,
    MESSAGE_ATTRIBUTE_INFO = 0x15,
    MESSAGE_FILE_SPACE = 0x17,
    MESSAGE_CACHE_IMAGE = 0x18,
};

enum {
    MESSAGE_FLAG_SHARED = 0x02
};

struct message {
    unsigned type;
    bool is_shared;  /* the body only says where the real one is; see shared.h */
    uint64_t offset; /* of the block that holds it, for warnings */
    struct bytes body;
};

struct header {
    GArray *messages;
    GPtrArray *buffers;
};

enum header_use {
    HEADER_OF_OBJECT,
    HEADER_OF_SUPERBLOCK,
    HEADER_BORROWED, /* read for another object's sake, and not mapped */
};

/* Gives the messages of every block that is sound, which may be none. Follow with header_clear. */
struct header header_read(struct walk *walk, uint64_t address, enum header_use use);
void header_clear(struct header *header);

static inline const struct message *header_message(const struct header *header, guint index)
{
    return &g_array_index(header->messages, struct message, index);
}

/* The first message of this type, or NULL. */
const struct message *header_find(const struct header *header, enum message_type type);
