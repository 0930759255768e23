/* The shapes of what system-call arguments point to. Private to this folder. */
#pragma once

#include "common/call_memory.h"

enum shape_kind {
    SHAPE_NONE,
    SHAPE_FIXED,      /* `size` bytes */
    SHAPE_ARRAY,      /* elements of `size` bytes, as many as argument `count` says */
    SHAPE_INT_ARRAY,  /* the same, where that argument is 32 bits wide */
    SHAPE_BITS,       /* as many bits as argument `count` says, in whole words */
    SHAPE_STRING,     /* at most a path long */
    SHAPE_STRINGS,    /* argv or envp */
    SHAPE_IOVECS,     /* as many as argument `count` says */
    SHAPE_MESSAGE,    /* a msghdr */
    SHAPE_MESSAGES,   /* mmsghdrs, as many as argument `count` says */
    SHAPE_ANY,        /* each argument may be a pointer */
    SHAPE_WITH_LENGTH /* argument `count` points to its length, which the kernel updates */
};

struct shape {
    uint8_t kind;
    uint8_t argument;
    uint8_t use;
    uint8_t count;
    uint16_t size;
};

/* Calls that are newer than some of the headers that this is built with. */
enum {
    CALL_FUTEX_WAITV = 449,
    CALL_CACHESTAT = 451,
    CALL_FCHMODAT2 = 452,
    CALL_FUTEX_WAKE = 454,
    CALL_FUTEX_WAIT = 455,
    CALL_FUTEX_REQUEUE = 456,
    CALL_STATMOUNT = 457,
    CALL_LSM_LIST_MODULES = 461,
    CALL_SETXATTRAT = 463,
    CALL_FILE_GETATTR = 468,
};

enum {
    MOST_SHAPES = 4,
    FIRST_UNKNOWN_CALL = 469,
};

struct call_shapes {
    struct shape shapes[MOST_SHAPES];
    bool opaque;
};

extern const struct call_shapes call_shapes[FIRST_UNKNOWN_CALL];

/* For the pointers that no shape describes. */
extern void (*const call_walkers[FIRST_UNKNOWN_CALL])(const struct call_walk *);

/* Where a pointer was found; see struct call_buffer. */
struct origin {
    uint8_t depth;
    size_t pointer;
};

/* Visits one buffer, unless it is empty or the finished call cannot have used it. */
bool walk_buffer(const struct call_walk *walk, struct origin origin, uintptr_t address, size_t size,
                 uint8_t use);
bool walk_argument(const struct call_walk *walk, int argument, size_t size, uint8_t use);
void walk_shape(const struct call_walk *walk, struct shape shape);

/* `budget` is how many of their bytes were used. */
void walk_iovecs(const struct call_walk *walk, struct origin origin, uintptr_t address,
                 size_t count, uint8_t use, size_t budget);

/* How many bytes or elements the call used; before it, as many as there are. */
static inline size_t walk_budget(const struct call_walk *walk)
{
    if (!walk->after)
        return SIZE_MAX;
    return walk->result > 0 ? walk->result : 0;
}
