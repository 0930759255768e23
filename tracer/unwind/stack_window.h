/* Reads a program's stack without faulting, whatever its unwind tables claim. */
#pragma once

#include "arch/context.h"

#include <stddef.h>

/* The program's bytes from `start` can be read here at their address plus `shift`. */
struct stack_window {
    uintptr_t start;
    size_t size;
    uintptr_t shift;
    bool (*move)(struct stack_window *window, uintptr_t address); /* false: it is unreadable */
};

static inline bool stack_window_read(struct stack_window *window, uintptr_t address,
                                     uintptr_t *word)
{
    if (__builtin_expect(address % sizeof *word, 0))
        return false;
    if (__builtin_expect(address - window->start >= window->size, 0) &&
        !window->move(window, address))
        return false;
    *word = *(const uintptr_t *)(address + window->shift);
    return true;
}
