#include "preload/shim.h"

#include "arch/machine.h"

enum {
    FIRST_QUEUED_SIGNAL = 34, /* after the two that glibc keeps */
    CAME_ROUND = 0x72656164   /* no error number */
};

__thread struct signal_hold host_signal_hold;

static siginfo_t *stash_slot(struct thread *thread, int number)
{
    unsigned index = 0;
    for (signal_mask below = FAULT_SIGNALS & (SIGNAL_BIT(number) - 1); below; below &= below - 1)
        index++;
    return &thread->signals.stash[index];
}

void hold_send_to_self(const struct thread *thread, const siginfo_t *info)
{
    raw_syscall(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid, info->si_signo, info);
}

void hold_stash(struct thread *thread, const siginfo_t *info)
{
    if (!(thread->signals.stashed & SIGNAL_BIT(info->si_signo)))
        *stash_slot(thread, info->si_signo) = *info;
    __atomic_fetch_or(&thread->signals.stashed, SIGNAL_BIT(info->si_signo), __ATOMIC_RELAXED);
}

const siginfo_t *hold_unstash(struct thread *thread, int number)
{
    signal_mask bit = SIGNAL_BIT(number);
    bool was_there = __atomic_fetch_and(&thread->signals.stashed, ~bit, __ATOMIC_RELAXED) & bit;
    return was_there ? stash_slot(thread, number) : NULL;
}

void hold_send_stashed(struct thread *thread)
{
    signal_mask due = thread->signals.stashed & ~thread->signals.blocked;
    for (; due; due &= due - 1) {
        const siginfo_t *info = hold_unstash(thread, __builtin_ctzll(due) + 1);
        if (info)
            hold_send_to_self(thread, info);
    }
}

static void send_to_the_back(struct thread *thread, const siginfo_t *info)
{
    siginfo_t again = *info;
    if (info->si_signo >= FIRST_QUEUED_SIGNAL && !thread->signals.overtaken.si_signo) {
        thread->signals.overtaken = *info;
        again.si_errno = CAME_ROUND;
    }
    hold_send_to_self(thread, &again);
}

void hold_restore_order(struct thread *thread, siginfo_t *info)
{
    siginfo_t *earlier = &thread->signals.overtaken;
    if (earlier->si_signo != info->si_signo)
        return;
    siginfo_t later = *info;
    signal_mask pending = 0;
    if (later.si_errno != CAME_ROUND)
        raw_syscall(SYS_rt_sigpending, &pending, sizeof pending);
    bool still_queued = pending & SIGNAL_BIT(later.si_signo); /* sigwait may have taken it */
    if (still_queued || later.si_errno == CAME_ROUND)
        *info = *earlier;
    *earlier = still_queued ? later : (siginfo_t){0};
}

void hold_keep(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    signal_mask *mask = context_mask(context);
    if (!thread->hold->kept)
        thread->signals.kept_mask = *mask;
    thread->hold->kept = true;
    *mask |= ~FAULT_SIGNALS;
    if (SIGNAL_BIT(info->si_signo) & FAULT_SIGNALS)
        hold_stash(thread, info);
    else
        send_to_the_back(thread, info);
}

void host_release_signal(ucontext_t *handler_context)
{
    struct thread *thread = thread_current();
    if (!thread->hold->kept)
        return;
    signal_mask mask = thread->signals.kept_mask;
    if (thread->signals.stashed && !handler_context)
        signals_set_kernel_mask(ALL_SIGNALS);
    thread->hold->kept = false;
    hold_send_stashed(thread);
    if (handler_context)
        *context_mask(handler_context) = mask;
    else
        signals_set_kernel_mask(mask);
}

static uint32_t lift_hold(struct thread *thread, struct open_call *call)
{
    uint32_t depth = thread->hold->depth;
    thread->signals.open_call = call;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->hold->depth = 0;
    if (thread->hold->kept)
        host_release_signal(NULL);
    return depth;
}

static void resume_hold(struct thread *thread, uint32_t depth)
{
    thread->hold->depth = depth;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->signals.open_call = NULL;
}

long hold_lifted_for_call(struct thread *thread, struct open_call *call, long number,
                          const long arguments[6])
{
    uint32_t depth = lift_hold(thread, call);
    long result = program_syscall(number, arguments, &call->completed);
    resume_hold(thread, depth);
    return result;
}

signal_mask hold_block_all(struct thread *thread, const struct hook_frame *frame)
{
    for (;;) {
        signal_mask mask = signals_set_kernel_mask(ALL_SIGNALS);
        if (!thread->hold->kept)
            return mask;
        struct open_call call = {.frame = frame};
        resume_hold(thread, lift_hold(thread, &call));
    }
}
