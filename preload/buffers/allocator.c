/* Sees a watched buffer being freed or reallocated. */
#include "preload/buffers/stand_ins.h"
#include "tracer/loads/guards/guards.h"

enum allocator_function {
    FREE,
    REALLOC,
    DELETE,
    DELETE_ARRAY,
    SIZED_DELETE,
    SIZED_DELETE_ARRAY,
    USABLE_SIZE
};

/* The size of this block if a buffer lies in it, otherwise 0. */
static size_t watched_size(void *block)
{
    size_t (*usable_size)(void *) = (size_t(*)(void *))allocator_stand_ins[USABLE_SIZE].original;
    if (!block || !guards_may_have_buffer_from((uintptr_t)block))
        return 0;
    /* Without its size, only a buffer that starts the block is known to be in it. */
    size_t size = usable_size ? usable_size(block) : 1;
    SIGNALS_HELD;
    size_t watched = guards_buffer_extent((uintptr_t)block, size);
    return usable_size && watched ? size : watched;
}

/* The forms without a size ignore the second argument. */
static void release(enum allocator_function function, void *block, size_t stated_size)
{
    size_t size = watched_size(block);
    if (size) {
        SIGNALS_HELD;
        guards_buffer_released((uintptr_t)block, size);
    }
    ((void (*)(void *, size_t))allocator_stand_ins[function].original)(block, stated_size);
}

#define RELEASER(name, function)                                                                   \
    static void name(void *block, size_t size)                                                     \
    {                                                                                              \
        release(function, block, size);                                                            \
    }
RELEASER(on_free, FREE)
RELEASER(on_delete, DELETE)
RELEASER(on_delete_array, DELETE_ARRAY)
RELEASER(on_sized_delete, SIZED_DELETE)
RELEASER(on_sized_delete_array, SIZED_DELETE_ARRAY)

/* The allocator's copy is no use of the file, and the new block holds the file as the old did. */
static void *on_realloc(void *block, size_t new_size)
{
    void *(*original)(void *, size_t) =
        (void *(*)(void *, size_t))allocator_stand_ins[REALLOC].original;
    size_t size = watched_size(block);
    if (!size)
        return original(block, new_size);

    struct moving_buffers moving;
    {
        SIGNALS_HELD;
        guards_buffers_leave(&moving, (uintptr_t)block, size);
    }
    void *moved = original(block, new_size);
    bool failed = !moved && new_size;
    SIGNALS_HELD;
    guards_buffers_arrive(&moving, (uintptr_t)(failed ? block : moved), failed ? size : new_size);
    return moved;
}

struct stand_in allocator_stand_ins[] = {
    STAND_IN(FREE, "free", on_free),
    STAND_IN(REALLOC, "realloc", on_realloc),
    STAND_IN(DELETE, "_ZdlPv", on_delete),
    STAND_IN(DELETE_ARRAY, "_ZdaPv", on_delete_array),
    STAND_IN(SIZED_DELETE, "_ZdlPvm", on_sized_delete),
    STAND_IN(SIZED_DELETE_ARRAY, "_ZdaPvm", on_sized_delete_array),
    STAND_IN(USABLE_SIZE, "malloc_usable_size", NULL),
    {0},
};
