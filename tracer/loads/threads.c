#include "tracer/loads/threads.h"

#include "common/raw_memory.h"

__thread struct load_thread *this_load_thread;

static struct load_thread *newest;

struct load_thread *load_threads(void)
{
    return __atomic_load_n(&newest, __ATOMIC_SEQ_CST);
}

/* The first page is the stepper's slot. */
static struct load_thread *create(void)
{
    size_t size = RAW_PAGE_SIZE + sizeof(struct load_thread);
    uint8_t *slot = raw_allocate(size);
    if (!slot)
        return NULL;
    if (raw_syscall(SYS_mprotect, slot, RAW_PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        raw_free(slot, size);
        return NULL;
    }
    struct load_thread *thread = (struct load_thread *)(slot + RAW_PAGE_SIZE);
    thread->taken = true;
    stepper_init(&thread->step.stepper, &thread->recorder, slot);
    thread->next = load_threads();
    while (!__atomic_compare_exchange_n(&newest, &thread->next, thread, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
        continue;
    return thread;
}

struct load_thread *load_thread_take(void)
{
    for (struct load_thread *left = load_threads(); left && !this_load_thread; left = left->next)
        if (!__atomic_exchange_n(&left->taken, true, __ATOMIC_ACQUIRE))
            this_load_thread = left;
    if (!this_load_thread)
        this_load_thread = create();
    return this_load_thread;
}

void load_thread_release(struct load_thread *thread)
{
    if (thread == this_load_thread)
        this_load_thread = NULL;
    __atomic_store_n(&thread->taken, false, __ATOMIC_RELEASE);
}
