#include "arch/cpu.h"
#include "tracer/loads/guards/engine.h"

enum {
    ABOVE_A_STACK = 1,
    USUAL_COROUTINE_STACK = 1 << 20,
    LARGEST_STACK = 1 << 30,
};

static struct guard_table storage, signal_stacks;
static __thread bool noted;

void thread_memory_note(void)
{
    if (noted)
        return;
    noted = true;
    uintptr_t start = cpu_thread_storage_start(&noted), end = cpu_thread_storage_end();
    bool is_main = raw_syscall(SYS_gettid) == raw_syscall(SYS_getpid);
    GUARDS_LOCKED;
    guard_table_put(&storage, (struct guard){.start = page_down(start),
                                             .end = page_up(end),
                                             .flags = is_main ? 0 : ABOVE_A_STACK});
}

void guards_thread_starting(uintptr_t stack, uintptr_t storage_address)
{
    if (storage_address - stack < LARGEST_STACK)
        guards_lift_range(stack, storage_address + STORAGE_ABOVE_THREAD_POINTER - stack);
}

void thread_memory_forget(uintptr_t start, uintptr_t end)
{
    /* Read without the lock, since most unmapped memory is neither; a stale entry costs a gap. */
    if (start % page_size() || !thread_memory_overlaps(start, end))
        return;
    GUARDS_LOCKED;
    guard_table_remove(&storage, start, end);
    guard_table_remove(&signal_stacks, start, end);
}

void guards_alternate_stack(uintptr_t start, size_t size)
{
    static __thread struct guard current;
    guards_lift_range(start, size);
    GUARDS_LOCKED;
    guard_table_remove(&signal_stacks, current.start, current.end);
    current = (struct guard){.start = start, .end = start + size};
    guard_table_put(&signal_stacks, current);
}

void guards_coroutine_stack(uintptr_t start, size_t size)
{
    guards_lift_range(start, size);
    GUARDS_LOCKED;
    guard_table_put(&signal_stacks, (struct guard){.start = start, .end = start + size});
}

bool thread_memory_is_stack(uintptr_t address, const struct kernel_mapping *mapping)
{
    struct guard next;
    if (mapping->is_main_stack ||
        (guard_table_piece(&storage, address, mapping->end, &next) && next.flags == ABOVE_A_STACK))
        return true;
    /* A coroutine's stack has no known bounds, but its variables lie a little above this frame. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return frame >= mapping->start && address - frame < USUAL_COROUTINE_STACK &&
           !guard_table_piece(&storage, frame, address, &next);
}

bool thread_memory_overlaps(uintptr_t start, uintptr_t end)
{
    struct guard next;
    return guard_table_piece(&storage, start, end, &next) ||
           guard_table_piece(&signal_stacks, start, end, &next);
}
