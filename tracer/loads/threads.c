#include "tracer/loads/threads.h"

#include "arch/translator.h"
#include "common/raw_memory.h"

/* Those that translate. The list only grows, since the shim reuses the state of ended threads. */
static struct load_thread *newest;

struct load_thread *load_thread_create(bool translating, const ucontext_t *context)
{
    struct load_thread *thread = raw_allocate(sizeof *thread);
    if (!thread)
        return NULL;
    if (!(thread->stepper = stepper_create(&thread->recorder))) {
        raw_free(thread, sizeof *thread);
        return NULL;
    }
    thread->translator = translating ? translator_create(thread->stepper, context) : NULL;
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
