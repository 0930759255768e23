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
    SHAPE_WITH_LENGTH /* argument `count` points to its length, which the kernel updates */
};

struct shape {
    uint8_t kind;
    uint8_t argument;
    uint8_t use;
    uint8_t count;
    uint16_t size;
};

struct walker {
    const struct call_walk *walk;
    bool after;
    long result;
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
    void (*walk_rest)(const struct walker *); /* for pointers that depend on a command */
    bool opaque;
};

extern const struct call_shapes call_shapes[FIRST_UNKNOWN_CALL];

/* Where a pointer was found; see struct call_buffer. */
struct origin {
    uint8_t depth;
    size_t pointer;
};

/* Visits one buffer, unless it is empty or the finished call cannot have used it. */
bool walk_buffer(const struct walker *walker, struct origin origin, uintptr_t address, size_t size,
                 uint8_t use);
bool walk_argument(const struct walker *walker, int argument, size_t size, uint8_t use);
void walk_shape(const struct walker *walker, struct shape shape);

/* `budget` is how many of their bytes were used. */
void walk_iovecs(const struct walker *walker, struct origin origin, uintptr_t address, size_t count,
                 uint8_t use, size_t budget);

static inline bool walk_fetch(const struct walker *walker, void *to, uintptr_t from, size_t size)
{
    return walker->walk->copy_in(to, from, size);
}

/* How many bytes or elements the call used; before it, as many as there are. */
static inline size_t walk_budget(const struct walker *walker)
{
    if (!walker->after)
        return SIZE_MAX;
    return walker->result > 0 ? walker->result : 0;
}

void walk_unknown(const struct walker *walker);
void walk_ioctl(const struct walker *walker);
void walk_fcntl(const struct walker *walker);
void walk_prctl(const struct walker *walker);
void walk_futex(const struct walker *walker);
void walk_futex_waitv(const struct walker *walker);
void walk_setsockopt(const struct walker *walker);
void walk_seccomp(const struct walker *walker);
void walk_mask_pack(const struct walker *walker);
void walk_move_pages(const struct walker *walker);
void walk_mincore(const struct walker *walker);
void walk_msgsnd(const struct walker *walker);
void walk_msgrcv(const struct walker *walker);
void walk_vmsplice(const struct walker *walker);
void walk_process_vm(const struct walker *walker);
void walk_io_uring_register(const struct walker *walker);
void walk_io_submit(const struct walker *walker);
