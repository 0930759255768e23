/* Points a system call at where guarded bytes really are. Pure: either engine can be the host. */
#pragma once

#include "common/call_memory.h"
#include "tracer/loads/guards/table.h"

/* Each function is given the walk's context. Addresses are in the traced process. */
struct redirect_host {
    bool (*next_guard)(void *context, uintptr_t address, struct guard *guard);
    /* Both see memory as the program does, guarded or not, and fail where it would fault. */
    bool (*copy_out)(void *context, uintptr_t to, const void *from, size_t size);
    bool (*copy)(void *context, uintptr_t to, uintptr_t from, size_t size);
    /* Memory that lasts until redirect_end, or 0. With `fenced`, it starts at a page, and the page
     * after it is inaccessible. */
    uintptr_t (*scratch)(void *context, size_t size, bool fenced);
    /* No other address will do for this buffer: stop guarding it. */
    void (*lift)(void *context, const struct call_buffer *buffer);
};

/* A pointer that was changed in memory, if `size` is 0; otherwise a buffer that was copied. */
struct redirect_change {
    uintptr_t original;
    uintptr_t place;
    size_t size;
};

struct redirect_level {
    struct call_buffer buffer;
    uintptr_t target; /* the address that the kernel is given */
    bool is_copy;
};

struct redirect {
    long arguments[6]; /* to make the call with */
    bool guarded;      /* whether the call uses any guarded memory */

    const struct call_walk *walk;
    const struct redirect_host *host;
    bool faulted;
    struct redirect_level levels[CALL_BUFFER_DEPTHS];
    struct redirect_change *changes, first_changes[4];
    size_t change_count, change_capacity, search_start;
};

/* `walk->visit` sees each buffer that the call may use, before it is redirected. Neither
 * `redirect` nor `walk` may move until redirect_end. */
void redirect_begin(struct redirect *redirect, const struct call_walk *walk,
                    const struct redirect_host *host);

/* Hands the program what the kernel wrote to copies, and returns the result that it should see.
 * If `guarded`, `walk->visit` sees each buffer that the call did use. */
long redirect_end(struct redirect *redirect, long result);
