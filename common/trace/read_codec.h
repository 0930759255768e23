/*
 * A read record holds only what differs from the read before it in its segment.
 *
 *   byte 0   1 e ttt ooo   estimated; size codes of the elapsed time and of the offset's jump
 *   byte 1   lll ff ss c   size codes of the length, file and stack; whether a call byte follows
 *
 * The fields follow in that order. A three-bit code is a count of bytes, with 7 for 8; a two-bit
 * code is too, with 3 for 4. An absent length, file, stack or call repeats the last one.
 * The jump is from the last read's end, zigzag-coded. From version 2 the duration follows.
 */
#pragma once

#include "arch/libc.h"
#include "common/trace/format.h"

struct trace_read {
    uint64_t time_ns;
    uint64_t offset;
    uint64_t length;
    uint32_t file;
    uint32_t stack; /* 0 when unknown */
    uint8_t call;
    bool estimated;
};

/* Both directions touch up to this many bytes, whatever the record's size. */
enum {
    TRACE_READ_WINDOW = 48
};

typedef uint64_t trace_unaligned_u64 __attribute__((aligned(1), may_alias));

static inline unsigned trace_wide_size(unsigned code)
{
    return code + (code == 7);
}

static inline unsigned trace_id_size(unsigned code)
{
    return code + (code == 3);
}

static inline unsigned trace_bytes_needed(uint64_t value)
{
    return (71 - __builtin_clzll(value | 1)) / 8;
}

static inline unsigned trace_put_wide(uint8_t **at, uint64_t value, bool present)
{
    unsigned needed = present ? trace_bytes_needed(value) : 0;
    unsigned code = needed - (needed == 8);
    *(trace_unaligned_u64 *)*at = value;
    *at += trace_wide_size(code);
    return code;
}

static inline unsigned trace_put_id(uint8_t **at, uint32_t value, bool present)
{
    unsigned needed = present ? trace_bytes_needed(value) : 0;
    unsigned code = needed - (needed == 4);
    *(trace_unaligned_u64 *)*at = value;
    *at += trace_id_size(code);
    return code;
}

/* Returns the record's end. `read` may not be earlier than `last`, which becomes `read`. */
static inline uint8_t *trace_read_encode(uint8_t *record, struct trace_read *last,
                                         const struct trace_read *read)
{
    uint64_t elapsed = read->time_ns - last->time_ns;
    uint64_t jump = read->offset - (last->offset + last->length);
    uint64_t zigzag = jump << 1 ^ -(jump >> 63);
    uint8_t *at = record + 2;
    unsigned first = TRACE_TAG_READ | (unsigned)read->estimated << 6;
    first |= trace_put_wide(&at, elapsed, elapsed != 0) << 3;
    first |= trace_put_wide(&at, zigzag, zigzag != 0);
    unsigned second = trace_put_wide(&at, read->length, read->length != last->length) << 5;
    second |= trace_put_id(&at, read->file, read->file != last->file) << 3;
    second |= trace_put_id(&at, read->stack, read->stack != last->stack) << 1;
    if (read->call != last->call) {
        second |= 1;
        *at++ = read->call;
    }
    record[0] = first;
    record[1] = second;
    *last = *read;
    return at;
}

/* Without a branch, since sizes vary at random. A size of 7 stands for 8. */
static inline uint64_t trace_take(const uint8_t **at, size_t size, uint64_t absent)
{
    static const uint64_t MASKS[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, UINT64_MAX};
    static const uint8_t SIZES[] = {0, 1, 2, 3, 4, 5, 6, 8};
    uint64_t value = *(const trace_unaligned_u64 *)*at & MASKS[size];
    *at += SIZES[size];
    return value | (absent & -(uint64_t)(size == 0));
}

/* Whether the record is an exact read with the last one's file, stack and call. */
static inline bool trace_read_is_like_last(const uint8_t *record)
{
    return (record[0] & 0xc0) == TRACE_TAG_READ && !(record[1] & 0x1f);
}

/* Turns the last read's time and range into this one's, and returns where those fields end. */
static inline const uint8_t *trace_read_decode_range(const uint8_t *record, struct trace_read *read)
{
    size_t first = record[0], second = record[1];
    const uint8_t *at = record + 2;
    read->time_ns += trace_take(&at, first >> 3 & 7, 0);
    uint64_t zigzag = trace_take(&at, first & 7, 0);
    read->offset += read->length + (zigzag >> 1 ^ -(zigzag & 1));
    if (second >> 5)
        read->length = trace_take(&at, second >> 5, 0);
    return at;
}

/* Turns `read` from the last read into this one, and returns the record's end. */
static inline const uint8_t *trace_read_decode(const uint8_t *record, struct trace_read *read)
{
    unsigned second = record[1];
    const uint8_t *at = trace_read_decode_range(record, read);
    read->estimated = record[0] >> 6 & 1;
    read->file = trace_take(&at, trace_id_size(second >> 3 & 3), read->file);
    read->stack = trace_take(&at, trace_id_size(second >> 1 & 3), read->stack);
    read->call = trace_take(&at, second & 1, read->call);
    return at;
}

/* In two bytes, with the lowest bit clear, or else in six. 0 is unknown. Each returns the end. */
static inline uint8_t *trace_duration_encode(uint8_t *at, uint64_t duration_ns)
{
    bool is_long = duration_ns >> 15;
    *(trace_unaligned_u64 *)at = MIN(duration_ns, UINT64_MAX >> 17) << 1 | is_long;
    return at + (is_long ? 6 : 2);
}

static inline const uint8_t *trace_duration_decode(const uint8_t *at, uint64_t *duration_ns)
{
    *duration_ns = trace_take(&at, *at & 1 ? 6 : 2, 0) >> 1;
    return at;
}
