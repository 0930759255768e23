#include "preload/signals/cancellation.h"

#include "arch/hooks.h"
#include "arch/machine.h"
#include "preload/signals/context.h"

void cancellation_deliver(void *handler, siginfo_t *info, ucontext_t *context,
                          const struct open_call *call)
{
    const mcontext_t real = context->uc_mcontext;
    uintptr_t instruction = context_instruction(context);
    if (call)
        hook_frame_show(call->frame,
                        call->completed || instruction == (uintptr_t)program_syscall_returned,
                        context);
    else
        context_resume_at(context, hooks_original_instruction(instruction));
    ((void (*)(int, siginfo_t *, void *))handler)(CANCELLATION_SIGNAL, info, context);
    context->uc_mcontext = real;
}
