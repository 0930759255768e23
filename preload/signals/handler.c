#include "arch/machine.h"
#include "preload/signals/signals.h"

static const int CANCELLATION_SIGNAL = 32;

typedef void program_handler(int, siginfo_t *, void *);

struct arrival {
    struct thread *thread;
    siginfo_t *info;
    ucontext_t *context;
    bool answer;
    unsigned checks; /* from cpu_suspend_checks */
};

static bool raised_by_processor(const siginfo_t *info)
{
    return SIGNAL_BIT(info->si_signo) & FAULT_SIGNALS && info->si_code > 0;
}

static bool take_own_fault(const siginfo_t *info, ucontext_t *context)
{
    uintptr_t resume = 0, breakpoint = context_breakpoint(context, info);
    if (breakpoint)
        resume = hooks_after_breakpoint(breakpoint);
    else if (info->si_signo != SIGTRAP && context_instruction(context) - (uintptr_t)copy_may_fault <
                                              (size_t)(copy_failed - copy_may_fault))
        resume = (uintptr_t)copy_failed;
    if (resume)
        context_resume_at(context, resume);
    return resume;
}

static void offer_fault(void *argument)
{
    struct arrival *arrival = argument;
    arrival->answer = loads_handle_fault(&arrival->thread->loads, arrival->thread->hold,
                                         arrival->info, arrival->context);
    if (arrival->answer)
        session_check_deadline(arrival->thread);
}

static void offer_interrupt(void *argument)
{
    struct arrival *arrival = argument;
    arrival->answer = loads_interrupt(arrival->thread->loads, arrival->context);
}

/* Counts as holding, so that a system call from a library that the tracer uses passes through. */
static bool ask_load_tracer(void (*question)(void *), struct arrival arrival)
{
    arrival.thread->hold->depth++;
    host_on_work_stack_from_handler(arrival.thread, question, &arrival);
    arrival.thread->hold->depth--;
    return arrival.answer;
}

/* A cancellation that came between libc's check for one and the call itself would be lost. */
static bool must_wait(struct arrival arrival)
{
    return arrival.thread->hold->depth ||
           hooks_are_entering(context_instruction(arrival.context)) ||
           (guards_in_use && !ask_load_tracer(offer_interrupt, arrival));
}

/* The signal comes again when this handler returns, so a core dump has the program's own state. */
static void take_default_action(struct arrival arrival)
{
    int number = arrival.info->si_signo;
    if (SIGNAL_BIT(number) & FAULT_SIGNALS)
        actions_stop_catching(number);
    *context_mask(arrival.context) &= ~SIGNAL_BIT(number);
    hold_send_to_self(arrival.thread, arrival.info);
}

static signal_mask mask_for_handler(struct arrival arrival, const struct open_call *call,
                                    const struct kernel_action *action)
{
    bool ended_wait = call && call->has_mask &&
                      context_instruction(arrival.context) == (uintptr_t)program_syscall_returned;
    signal_mask mask = (ended_wait ? call->mask : *context_mask(arrival.context)) | action->mask;
    return action->flags & SA_NODEFER ? mask : mask | SIGNAL_BIT(arrival.info->si_signo);
}

static inline __attribute__((always_inline)) void call_handler(uintptr_t handler,
                                                               const struct arrival *arrival)
{
    cpu_resume_checks(arrival->checks);
    ((program_handler *)handler)(arrival->info->si_signo, arrival->info, arrival->context);
    cpu_suspend_checks();
}

/*
 * glibc's handler for pthread_cancel unwinds from the context that it is given, and since 2.41 acts
 * only if that is at its own `syscall` instruction. So it is shown the context that it would have
 * had untraced.
 */
static void cancellation_deliver(uintptr_t handler, siginfo_t *info, ucontext_t *context,
                                 const struct open_call *call)
{
    const mcontext_t real = context->uc_mcontext;
    uintptr_t instruction = context_instruction(context);
    if (call)
        hook_frame_show(call->frame,
                        call->completed || instruction == (uintptr_t)program_syscall_returned,
                        context);
    else
        hooks_show_original(context);
    ((program_handler *)handler)(CANCELLATION_SIGNAL, info, context);
    context->uc_mcontext = real;
}

/* Leaves nothing behind that would be wrong if the handler never returned. */
static void run_handler(struct arrival arrival, const struct kernel_action *action)
{
    struct thread *thread = arrival.thread;
    struct signal_state *state = &thread->signals;
    int number = arrival.info->si_signo;
    if (action->flags & SA_RESETHAND)
        actions_reset(state->actions, number);
    host_release_signal(arrival.context);

    struct open_call *call = state->open_call;
    uint32_t depth = thread->hold->depth;
    signal_mask *interrupted = context_mask(arrival.context);
    *interrupted |= state->blocked;
    signal_mask mask = mask_for_handler(arrival, call, action);
    state->blocked = mask & RESERVED_SIGNALS;
    state->open_call = NULL;
    thread->hold->depth = 0;
    thread->waits++;

    signals_set_kernel_mask(mask & ~RESERVED_SIGNALS);
    if (number == CANCELLATION_SIGNAL)
        cancellation_deliver(action->handler, arrival.info, arrival.context, call);
    else
        call_handler(action->handler, &arrival);

    /* Code that switches contexts may have come back on another thread. */
    thread = thread_current();
    state = &thread->signals;
    if (state->stashed || depth)
        signals_set_kernel_mask(ALL_SIGNALS);
    thread->hold->depth = depth;
    state->open_call = call;
    state->blocked = *interrupted & RESERVED_SIGNALS;
    *interrupted &= ~RESERVED_SIGNALS;
    hold_send_stashed(thread);
}

static signal_mask blocked_now(const struct signal_state *state)
{
    const struct open_call *call = state->open_call;
    return call && call->has_mask ? call->mask & RESERVED_SIGNALS : state->blocked;
}

static void deliver(struct arrival arrival, bool raised)
{
    const struct signal_state *state = &arrival.thread->signals;
    int number = arrival.info->si_signo;
    struct kernel_action action = actions_get(state->actions, number);
    bool blocked = blocked_now(state) & SIGNAL_BIT(number);
    bool ignored = action.handler == (uintptr_t)SIG_IGN;

    if (blocked && !raised)
        hold_stash(arrival.thread, arrival.info);
    else if (action.handler == (uintptr_t)SIG_DFL || (raised && (blocked || ignored)))
        take_default_action(arrival);
    else if (!ignored)
        run_handler(arrival, &action);
}

void handle_signal(int number, siginfo_t *info, void *context)
{
    unsigned checks = cpu_suspend_checks();
    bool raised = raised_by_processor(info);
    if (raised && take_own_fault(info, context))
        return;
    struct arrival arrival = {thread_current(), info, context, false, checks};
    if (!arrival.thread) {
        struct kernel_action action = actions_get(&main_actions, number);
        if (!has_handler(&action))
            actions_stop_catching(number);
        else
            call_handler(action.handler, &arrival);
        return;
    }

    if (raised && guards_in_use && number != SIGSYS && ask_load_tracer(offer_fault, arrival)) {
        if (arrival.thread->hold->kept && !must_wait(arrival))
            host_release_signal(context);
        return;
    }
    if (!raised && must_wait(arrival)) {
        hold_keep(arrival.thread, info, context);
        return;
    }
    hold_restore_order(arrival.thread, info);
    deliver(arrival, raised);
    if (!arrival.thread->hold->depth)
        host_release_signal(context);
}
