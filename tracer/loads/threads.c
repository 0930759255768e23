#include "tracer/loads/threads.h"

#include "common/raw_memory.h"
#include "tracer/loads/translate/translator.h"

/* Those that translate. The list only grows, since the shim reuses the state of ended threads. */
static struct load_thread *newest;

/* The first page is the stepper's slot. */
struct load_thread *load_thread_create(bool translating, const ucontext_t *context)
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
    stepper_init(&thread->step.stepper, &thread->recorder, slot);
    thread->translator = translating ? translator_create(&thread->step.stepper, context) : NULL;
    while (thread->translator && !__atomic_compare_exchange_n(&newest, &thread->next, thread, true,
                                                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        continue;
    return thread;
}

void load_threads_invalidate(bool code_changed)
{
    struct load_thread *thread = __atomic_load_n(&newest, __ATOMIC_SEQ_CST);
    for (; thread; thread = thread->next)
        translator_invalidate(thread->translator, code_changed);
}
