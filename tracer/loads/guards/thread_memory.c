#include "tracer/loads/guards/thread_memory.h"

#include "common/raw_memory.h"
#include "tracer/loads/guard_calls.h"
#include "tracer/loads/guards/state.h"

enum {
    THREAD_DESCRIPTOR_SIZE =
        2304, /* glibc's struct pthread, which holds rseq and the robust list */
    ABOVE_A_STACK = 1,
    LARGEST_STACK = 1 << 30,
};

static struct guard_table storage;
static __thread bool noted;

void thread_memory_note(void)
{
    if (noted)
        return;
    noted = true;
    uintptr_t descriptor;
    __asm__("mov %%fs:0, %0" : "=r"(descriptor));
    bool is_main = raw_syscall(SYS_gettid) == raw_syscall(SYS_getpid);
    guards_lock();
    guard_table_put(&storage, (struct guard){.start = page_down((uintptr_t)&noted),
                                             .end = page_up(descriptor + THREAD_DESCRIPTOR_SIZE),
                                             .flags = is_main ? 0 : ABOVE_A_STACK});
    guards_unlock();
}

void guards_thread_starting(uintptr_t stack, uintptr_t storage_address)
{
    if (storage_address - stack < LARGEST_STACK)
        guards_lift_range(stack, storage_address + THREAD_DESCRIPTOR_SIZE - stack);
}

void thread_memory_forget(uintptr_t start, uintptr_t end)
{
    if (!__atomic_load_n(&storage.count, __ATOMIC_RELAXED))
        return;
    guards_lock();
    if (start % RAW_PAGE_SIZE == 0)
        guard_table_remove(&storage, start, end);
    guards_unlock();
}

bool thread_memory_is_stack(uintptr_t address, uintptr_t mapping_end)
{
    struct guard next;
    return guard_table_piece(&storage, address, mapping_end, &next) && next.flags == ABOVE_A_STACK;
}

bool thread_memory_overlaps(uintptr_t start, uintptr_t end)
{
    struct guard next;
    return guard_table_piece(&storage, start, end, &next);
}
