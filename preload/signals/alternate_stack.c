#include "preload/signals/signals.h"

#include <sys/auxv.h>

enum {
    LARGEST_USUAL_FRAME = 3632, /* with AVX-512; the kernel's figure counts AMX, used or not */
    HANDLER_ROOM = 1024,
};

static size_t smallest_usable;

void alternate_stack_start(void)
{
    size_t frame = getauxval(AT_MINSIGSTKSZ);
    smallest_usable = (frame && frame < LARGEST_USUAL_FRAME ? frame : LARGEST_USUAL_FRAME);
    smallest_usable += HANDLER_ROOM;
}

static void remember(struct thread *thread, stack_t given)
{
    struct signal_state *state = &thread->signals;
    state->alternate = given.ss_flags & SS_DISABLE ? (stack_t){0} : given;
    guards_alternate_stack((uintptr_t)state->alternate.ss_sp, state->alternate.ss_size);
    if (given.ss_flags & SS_DISABLE || given.ss_size >= smallest_usable)
        return;
    state->program_alternate = given;
    state->alternate.ss_sp = thread_spare_signal_stack(thread);
    state->alternate.ss_size = SPARE_SIGNAL_STACK_SIZE;
    raw_syscall(SYS_sigaltstack, &state->alternate, NULL);
}

long alternate_stack_change(const struct call *call)
{
    const long *arguments = call->frame->arguments;
    struct thread *thread = call->thread;
    stack_t given, old = {0};
    if (arguments[0] && !host_copy_in(&given, arguments[0], sizeof given))
        return -EFAULT;
    long result = raw_syscall(SYS_sigaltstack, arguments[0] ? &given : NULL, &old);
    if (result != 0)
        return result;
    if (old.ss_sp == thread_spare_signal_stack(thread)) {
        old.ss_sp = thread->signals.program_alternate.ss_sp;
        old.ss_size = thread->signals.program_alternate.ss_size;
    }
    if (arguments[0])
        remember(thread, given);
    return !arguments[1] || host_copy_out(arguments[1], &old, sizeof old) ? 0 : -EFAULT;
}
