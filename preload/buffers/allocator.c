/* The hooks run as the program's own code, so they hold its signals while they take locks. */
#include "preload/buffers/allocator.h"

#include "tracer/loads/guard_calls.h"
#include "tracer/loads/host.h"

uintptr_t allocator_originals[ALLOCATOR_FUNCTION_COUNT];

static void hold_signals(void)
{
    host_signal_gate.holding++;
}

static void release_signals(void)
{
    if (--host_signal_gate.holding == 0 && host_signal_gate.kept)
        host_release_signal(NULL);
}

/* The size of this block if a buffer lies in it, otherwise 0. */
static size_t watched_size(void *block)
{
    size_t (*usable_size)(void *) = (size_t(*)(void *))allocator_originals[ALLOCATOR_USABLE_SIZE];
    if (!block || !guards_may_have_buffer_from((uintptr_t)block))
        return 0;
    /* Without its size, only a buffer that starts the block is known to be in it. */
    size_t size = usable_size ? usable_size(block) : 1;
    hold_signals();
    size_t watched = guards_buffer_extent((uintptr_t)block, size);
    release_signals();
    return usable_size && watched ? size : watched;
}

/* The forms without a size ignore the second argument. */
static void release(enum allocator_function function, void *block, size_t stated_size)
{
    size_t size = watched_size(block);
    if (size) {
        hold_signals();
        guards_buffer_released((uintptr_t)block, size);
        release_signals();
    }
    ((void (*)(void *, size_t))allocator_originals[function])(block, stated_size);
}

static void hook_free(void *block)
{
    release(ALLOCATOR_FREE, block, 0);
}

static void hook_delete(void *block)
{
    release(ALLOCATOR_DELETE, block, 0);
}

static void hook_delete_array(void *block)
{
    release(ALLOCATOR_DELETE_ARRAY, block, 0);
}

static void hook_sized_delete(void *block, size_t size)
{
    release(ALLOCATOR_SIZED_DELETE, block, size);
}

static void hook_sized_delete_array(void *block, size_t size)
{
    release(ALLOCATOR_SIZED_DELETE_ARRAY, block, size);
}

/* The allocator's copy is no use of the file, and the new block holds the file as the old did. */
static void *hook_realloc(void *block, size_t new_size)
{
    void *(*original)(void *, size_t) =
        (void *(*)(void *, size_t))allocator_originals[ALLOCATOR_REALLOC];
    size_t size = watched_size(block);
    if (!size)
        return original(block, new_size);

    struct moving_buffers moving;
    hold_signals();
    guards_buffers_leave(&moving, (uintptr_t)block, size);
    release_signals();
    void *moved = original(block, new_size);
    bool failed = !moved && new_size;
    hold_signals();
    guards_buffers_arrive(&moving, (uintptr_t)(failed ? block : moved), failed ? size : new_size);
    release_signals();
    return moved;
}

const char *const allocator_names[ALLOCATOR_FUNCTION_COUNT] = {
    [ALLOCATOR_FREE] = "free",
    [ALLOCATOR_REALLOC] = "realloc",
    [ALLOCATOR_DELETE] = "_ZdlPv",
    [ALLOCATOR_DELETE_ARRAY] = "_ZdaPv",
    [ALLOCATOR_SIZED_DELETE] = "_ZdlPvm",
    [ALLOCATOR_SIZED_DELETE_ARRAY] = "_ZdaPvm",
    [ALLOCATOR_USABLE_SIZE] = "malloc_usable_size",
};

void (*const allocator_hooks[ALLOCATOR_HOOKED_COUNT])(void) = {
    [ALLOCATOR_FREE] = (void (*)(void))hook_free,
    [ALLOCATOR_REALLOC] = (void (*)(void))hook_realloc,
    [ALLOCATOR_DELETE] = (void (*)(void))hook_delete,
    [ALLOCATOR_DELETE_ARRAY] = (void (*)(void))hook_delete_array,
    [ALLOCATOR_SIZED_DELETE] = (void (*)(void))hook_sized_delete,
    [ALLOCATOR_SIZED_DELETE_ARRAY] = (void (*)(void))hook_sized_delete_array,
};
