/* The two halves of guards_perform, for a host that makes the program's call in between. */
#pragma once

#include "tracer/loads/guards/guards.h"

enum {
    CALL_ROOM_SIZE = 256
};

/* Something to undo after the call. */
struct call_change {
    enum {
        CHANGE_POINTER, /* `original` was at `place` */
        CHANGE_COPY,    /* `place` holds a copy of `original` */
        CHANGE_BLOCK,   /* `place` was allocated */
    } kind;
    uintptr_t original, place;
    size_t size;
};

/* The host sets the first three, and does not move it between the halves. */
struct guarded_call {
    const struct program_call *program;
    uintptr_t room; /* CALL_ROOM_SIZE bytes of the program's address space for copies, or 0 */
    int attempts;   /* 0, and more after guards_end_call if the call is to be made again */

    long arguments[6]; /* to make the call with */
    bool guarded;      /* whether it uses any guarded memory */

    bool walked, faulted, stack_known;
    uint32_t stack;
    uint64_t version;
    size_t room_used;
    struct call_level {
        struct call_buffer buffer;
        uintptr_t target; /* the address that the kernel is given */
        bool is_copy;
    } levels[CALL_BUFFER_DEPTHS];
    struct call_change *changes, first_changes[4];
    size_t change_count, change_capacity, search_start;
};

void guards_begin_call(struct guarded_call *call);

/* Returns the result that the program should see. */
long guards_end_call(struct guarded_call *call, long result);
