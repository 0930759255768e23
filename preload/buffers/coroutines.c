/* A coroutine's stack may come from the heap, and no signal can be delivered on a guarded page. */
#include "preload/buffers/stand_ins.h"
#include "tracer/loads/guards/guards.h"

/* In the processor's machine.S, which calls the second and then jumps to what that returns. */
void on_make_context(void);
uintptr_t before_make_context(const ucontext_t *context);

uintptr_t before_make_context(const ucontext_t *context)
{
    stack_t stack = context->uc_stack;
    SIGNALS_HELD;
    guards_coroutine_stack((uintptr_t)stack.ss_sp, stack.ss_size);
    return coroutine_stand_ins->original;
}

struct stand_in coroutine_stand_ins[] = {STAND_IN(0, "makecontext", on_make_context), {0}};
