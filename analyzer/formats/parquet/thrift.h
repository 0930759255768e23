/*
 * Thrift's compact protocol, for reading a few fields and skipping the rest. Anything malformed
 * sets `failed`, and ends every struct and list.
 */
#pragma once

#include "analyzer/formats/bytes.h"
#include "analyzer/layout/varint.h"

enum thrift_type {
    THRIFT_STOP = 0,
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_BYTE = 3,
    THRIFT_I16 = 4,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_DOUBLE = 7,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_SET = 10,
    THRIFT_MAP = 11,
    THRIFT_STRUCT = 12,
    THRIFT_UUID = 13,
};

/* Starts zeroed for each struct. */
struct thrift_field {
    uint32_t id;
    enum thrift_type type;
};

static inline struct varint_reader thrift_reader(struct bytes bytes)
{
    const uint8_t *start = bytes.at ?: (const uint8_t *)"";
    return (struct varint_reader){start, start + bytes.left, .failed = bytes.overrun};
}

static inline uint64_t thrift_zigzag(struct varint_reader *from)
{
    uint64_t number = varint_take(from);
    return number >> 1 ^ -(number & 1);
}

/* False at the struct's end. Otherwise the field's value must be taken or skipped. */
static inline bool thrift_next(struct varint_reader *from, struct thrift_field *field)
{
    from->failed |= from->at == from->end;
    uint8_t head = from->failed ? THRIFT_STOP : *from->at++;
    field->type = head & 15;
    if (field->type == THRIFT_STOP)
        return false;
    field->id = head >> 4 ? field->id + (head >> 4) : thrift_zigzag(from);
    return true;
}

void thrift_skip(struct varint_reader *from, enum thrift_type type);

/* As Thrift's own code does, these skip a value of another type. They then give 0, or no bytes. */

/* A negative one is huge. */
uint64_t thrift_integer(struct varint_reader *from, enum thrift_type type);
struct slice thrift_binary(struct varint_reader *from, enum thrift_type type);

/* Gives how many items follow. */
uint64_t thrift_list(struct varint_reader *from, enum thrift_type type, enum thrift_type of);

/* Takes a whole struct, and sets values[id] for each integer with an id below `count`. */
void thrift_integers(struct varint_reader *from, uint64_t *values, size_t count);
