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
    unsigned checks = hold_signals();
    size_t watched = guards_buffer_extent((uintptr_t)block, size);
    release_signals(checks);
    return usable_size && watched ? size : watched;
}

/* The forms without a size ignore the second argument. */
static void release(enum allocator_function function, void *block, size_t stated_size)
{
    size_t size = watched_size(block);
    if (size) {
        unsigned checks = hold_signals();
        guards_buffer_released((uintptr_t)block, size);
        release_signals(checks);
    }
    ((void (*)(void *, size_t))allocator_stand_ins[function].original)(block, stated_size);
}

static void on_free(void *block)
{
    release(FREE, block, 0);
}

static void on_delete(void *block)
{
    release(DELETE, block, 0);
}

static void on_delete_array(void *block)
{
    release(DELETE_ARRAY, block, 0);
}

static void on_sized_delete(void *block, size_t size)
{
    release(SIZED_DELETE, block, size);
}

static void on_sized_delete_array(void *block, size_t size)
{
    release(SIZED_DELETE_ARRAY, block, size);
}

/* The allocator's copy is no use of the file, and the new block holds the file as the old did. */
static void *on_realloc(void *block, size_t new_size)
{
    void *(*original)(void *, size_t) =
        (void *(*)(void *, size_t))allocator_stand_ins[REALLOC].original;
    size_t size = watched_size(block);
    if (!size)
        return original(block, new_size);

    struct moving_buffers moving;
    unsigned checks = hold_signals();
    guards_buffers_leave(&moving, (uintptr_t)block, size);
    release_signals(checks);
    void *moved = original(block, new_size);
    bool failed = !moved && new_size;
    checks = hold_signals();
    guards_buffers_arrive(&moving, (uintptr_t)(failed ? block : moved), failed ? size : new_size);
    release_signals(checks);
    return moved;
}

struct stand_in allocator_stand_ins[] = {
    [FREE] = STAND_IN("free", on_free),
    [REALLOC] = STAND_IN("realloc", on_realloc),
    [DELETE] = STAND_IN("_ZdlPv", on_delete),
    [DELETE_ARRAY] = STAND_IN("_ZdaPv", on_delete_array),
    [SIZED_DELETE] = STAND_IN("_ZdlPvm", on_sized_delete),
    [SIZED_DELETE_ARRAY] = STAND_IN("_ZdaPvm", on_sized_delete_array),
    [USABLE_SIZE] = STAND_IN("malloc_usable_size", NULL),
    {0},
};
