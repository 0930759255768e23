#include "preload/signals/cancellation.h"

#include "preload/hooks/frame.h"
#include "preload/hooks/stubs.h"
#include "preload/machine.h"
#include "preload/signals/context.h"

#include <string.h>

static void show_program_state(ucontext_t *context, const struct open_call *call)
{
    const struct hook_frame *frame = call->frame;
    bool completed =
        call->completed || context_instruction(context) == (uintptr_t)program_syscall_returned;
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = completed ? frame->return_address : hook_frame_instruction(frame);
    registers[REG_RSP] = hook_frame_stack_pointer(frame);
    registers[REG_RBX] = frame->rbx;
    registers[REG_RBP] = frame->rbp;
    registers[REG_R12] = frame->r12;
    registers[REG_R13] = frame->r13;
    registers[REG_R14] = frame->r14;
    registers[REG_R15] = frame->r15;
}

void cancellation_deliver(void *handler, siginfo_t *info, ucontext_t *context,
                          const struct open_call *call)
{
    gregset_t real;
    memcpy(real, context->uc_mcontext.gregs, sizeof real);
    struct stub_position position;
    if (call)
        show_program_state(context, call);
    else if (stubs_locate(context_instruction(context), &position))
        context_resume_at(context, position.original);
    ((void (*)(int, siginfo_t *, void *))handler)(CANCELLATION_SIGNAL, info, context);
    memcpy(context->uc_mcontext.gregs, real, sizeof real);
}
