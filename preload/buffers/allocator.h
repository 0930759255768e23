/*
 * Sees a watched buffer being freed or reallocated, which makes no system call.
 *
 * The shim exports no `free`, so until a buffer is watched the program's allocator is untouched.
 * From then on, each library's import of these functions points at a hook.
 */
#pragma once

#include <stdint.h>

enum allocator_function {
    ALLOCATOR_FREE,
    ALLOCATOR_REALLOC,
    ALLOCATOR_DELETE,
    ALLOCATOR_DELETE_ARRAY,
    ALLOCATOR_SIZED_DELETE,
    ALLOCATOR_SIZED_DELETE_ARRAY,
    ALLOCATOR_HOOKED_COUNT,
    ALLOCATOR_USABLE_SIZE = ALLOCATOR_HOOKED_COUNT,
    ALLOCATOR_FUNCTION_COUNT
};

extern const char *const allocator_names[ALLOCATOR_FUNCTION_COUNT];
extern void (*const allocator_hooks[ALLOCATOR_HOOKED_COUNT])(void);

/* What the hooks call, or 0 for a function that the allocator lacks. */
extern uintptr_t allocator_originals[ALLOCATOR_FUNCTION_COUNT];
