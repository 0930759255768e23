#include "preload/signals/signals.h"

void masks_start(struct thread *thread)
{
    signal_mask mask = signals_set_kernel_mask(ALL_SIGNALS);
    thread->signals.blocked = mask & RESERVED_SIGNALS;
    signals_set_kernel_mask(mask & ~RESERVED_SIGNALS);
}

void masks_reveal_blocked(struct thread *thread, const struct hook_frame *frame, bool reveal)
{
    if (!thread->signals.blocked)
        return;
    signal_mask mask = hold_block_all(thread, frame);
    signals_set_kernel_mask(reveal ? mask | thread->signals.blocked : mask & ~RESERVED_SIGNALS);
}

static long add_to_mask_at(uintptr_t address, signal_mask more)
{
    signal_mask mask;
    if (!address || !more)
        return 0;
    if (!host_copy_in(&mask, address, sizeof mask))
        return -EFAULT;
    mask |= more;
    return host_copy_out(address, &mask, sizeof mask) ? 0 : -EFAULT;
}

/* A signal that the call lets in finds the program's view already changed. */
static long change_mask(struct call *call)
{
    struct signal_state *state = &call->thread->signals;
    long *arguments = call->program.arguments;
    int how = arguments[0];
    signal_mask before = state->blocked, given, stripped;
    if (arguments[1] && arguments[3] == sizeof given && how >= SIG_BLOCK && how <= SIG_SETMASK) {
        if (!host_copy_in(&given, arguments[1], sizeof given))
            return -EFAULT;
        signal_mask reserved = given & RESERVED_SIGNALS;
        state->blocked = how == SIG_BLOCK     ? before | reserved
                         : how == SIG_UNBLOCK ? before & ~reserved
                                              : reserved;
        stripped = given & ~RESERVED_SIGNALS;
        arguments[1] = (long)&stripped;
    }
    long result = call_perform(call);
    if (result == 0)
        result = add_to_mask_at(arguments[2], before);
    hold_send_stashed(call->thread);
    return result;
}

static long report_pending(struct call *call)
{
    long result = call_perform(call);
    if (result != 0 || call->program.arguments[1] != sizeof(signal_mask))
        return result;
    return add_to_mask_at(call->program.arguments[0], call->thread->signals.stashed);
}

static const siginfo_t *take_stashed(struct thread *thread, signal_mask wanted)
{
    wanted &= thread->signals.stashed;
    return wanted ? hold_unstash(thread, __builtin_ctzll(wanted) + 1) : NULL;
}

/* The kernel hands over a reserved signal that comes during the wait, blocked or not. */
static long wait_for_signal(struct call *call)
{
    const long *arguments = call->program.arguments;
    signal_mask wanted;
    const siginfo_t *info;
    if (!call->thread->signals.stashed || !host_copy_in(&wanted, arguments[0], sizeof wanted) ||
        !(info = take_stashed(call->thread, wanted)))
        return call_perform(call);
    if (arguments[1] && !host_copy_out(arguments[1], info, sizeof *info))
        return -EFAULT;
    return info->si_signo;
}

static long perform_under_mask(struct call *call, long *mask_pointer)
{
    struct open_call *open = &call->open;
    if (!*mask_pointer || !host_copy_in(&open->mask, *mask_pointer, sizeof open->mask))
        return call_perform(call);
    open->has_mask = true;
    open->kernel_mask = open->mask & ~RESERVED_SIGNALS;
    *mask_pointer = (long)&open->kernel_mask;

    const siginfo_t *info = take_stashed(call->thread, ~open->mask);
    if (!info)
        return call_perform(call);
    /* Pending and really blocked, it ends the wait just as it would untraced. */
    signal_mask mask = hold_block_all(call->thread, call->frame);
    hold_send_to_self(call->thread, info);
    signals_set_kernel_mask(mask | SIGNAL_BIT(info->si_signo));
    long result = call_perform(call);
    signals_set_kernel_mask(hold_block_all(call->thread, call->frame) & ~RESERVED_SIGNALS);
    return result;
}

static long select_under_mask(struct call *call)
{
    struct {
        long pointer;
        size_t size;
    } mask;
    long *last = &call->program.arguments[5];
    if (!*last || !host_copy_in(&mask, *last, sizeof mask))
        return call_perform(call);
    *last = (long)&mask;
    return perform_under_mask(call, &mask.pointer);
}

long signals_call(struct call *call)
{
    long *arguments = call->program.arguments;
    switch (call->program.number) {
    case SYS_rt_sigaction:
        return actions_change(call);
    case SYS_rt_sigprocmask:
        return change_mask(call);
    case SYS_rt_sigpending:
        return report_pending(call);
    case SYS_rt_sigtimedwait:
        return wait_for_signal(call);
    case SYS_sigaltstack:
        return alternate_stack_change(call);
    case SYS_rt_sigsuspend:
        return perform_under_mask(call, &arguments[0]);
    case SYS_ppoll:
        return perform_under_mask(call, &arguments[3]);
    case SYS_pselect6:
        return select_under_mask(call);
    default:
        return perform_under_mask(call, &arguments[4]); /* epoll_pwait and epoll_pwait2 */
    }
}
