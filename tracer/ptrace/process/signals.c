/*
 * When a fault raises a signal that is blocked or ignored, the kernel unblocks it and resets its
 * action before the tracer hears of it. So SIGSEGV is unblocked while the program's code runs, and
 * its action is put back where that was not enough. With a lifeline the same goes for SIGSYS, and
 * the kernel has other actions than the program believes.
 */
#include "tracer/ptrace/process/tracee.h"

static uint64_t needed_signals(const struct task *task)
{
    return task->space->workspace->rescue ? RESCUE_SIGNALS : SIGNAL_BIT(SIGSEGV);
}

static struct kernel_action action_for_kernel(const struct task *task, int signal)
{
    struct kernel_action action = task->process->actions[signal - 1];
    if (!lifeline_serves(task))
        return action;
    if (SIGNAL_BIT(signal) & RESCUE_SIGNALS) {
        if (!has_handler(&action))
            action =
                (struct kernel_action){.flags = SA_ONSTACK | SA_RESTART | HAS_RESTORER,
                                       .restorer = lifeline_address(task, rescue_signal_return)};
        action.handler = lifeline_address(task, rescue_from_signal);
        action.mask = ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
        action.flags = (action.flags | SA_SIGINFO) & ~(uint64_t)SA_RESETHAND;
    } else if (has_handler(&action)) {
        action.mask &= ~RESCUE_SIGNALS;
    }
    return action;
}

static void install(struct task *task, int signal, struct kernel_action action)
{
    struct process *process = task->process;
    uintptr_t room = task->space->workspace->data;
    if (tracee_write(task, room, &action, sizeof action) < sizeof action ||
        inject_call(task, SYS_rt_sigaction, signal, room, 0, sizeof action.mask) != 0)
        return;
    process->replaced_actions &= ~SIGNAL_BIT(signal);
    if (memcmp(&action, &process->actions[signal - 1], sizeof action) != 0)
        process->replaced_actions |= SIGNAL_BIT(signal);
}

/* The kernel has just been found or made to have the program's action. */
static void take_over(struct task *task, int signal)
{
    struct kernel_action action = action_for_kernel(task, signal);
    task->process->replaced_actions &= ~SIGNAL_BIT(signal);
    lifeline_note_action(task, signal);
    if (memcmp(&action, &task->process->actions[signal - 1], sizeof action) != 0)
        install(task, signal, action);
}

void signals_learn(struct task *task)
{
    uintptr_t room = task->space->workspace->data;
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        struct kernel_action *action = &task->process->actions[signal - 1];
        *action = (struct kernel_action){0};
        if ((signal == SIGSEGV || lifeline_serves(task)) &&
            inject_call(task, SYS_rt_sigaction, signal, 0, room, sizeof action->mask) == 0 &&
            tracee_read(task, action, room, sizeof *action))
            take_over(task, signal);
    }
}

void signals_hand_back(struct task *task)
{
    for (int signal = 1; signal <= LAST_SIGNAL; signal++)
        if (task->process->replaced_actions & SIGNAL_BIT(signal))
            install(task, signal, task->process->actions[signal - 1]);
}

void signals_cleared(struct task *task)
{
    struct kernel_action *actions = task->process->actions;
    for (int i = 0; i < LAST_SIGNAL; i++)
        actions[i] =
            (struct kernel_action){.handler = has_handler(&actions[i]) ? 0 : actions[i].handler};
    task->reset_actions = task->process->replaced_actions;
}

static void after_sigaction(struct task *task, long result)
{
    const long *arguments = task->call.arguments;
    int signal = arguments[0];
    if (result != 0)
        return;
    struct kernel_action *action = &task->process->actions[signal - 1];
    if (arguments[2] && task->process->replaced_actions & SIGNAL_BIT(signal))
        host_copy_out(arguments[2], action, sizeof *action);
    if (!arguments[1])
        return;
    *action = task->call.action;
    action->mask &= ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
    take_over(task, signal);
}

static void after_failed_exec(struct task *task, UNUSED long result)
{
    task->reset_actions |= RESCUE_SIGNALS;
}

void signals_enter(struct task *task)
{
    struct call *call = &task->call;
    if (call->number == SYS_rt_sigaction) {
        host_copy_in(&call->action, call->arguments[1], sizeof call->action);
        call->on_exit = after_sigaction;
    }
    if (syscall_lookup(call->number)->role != SYSCALL_EXEC)
        return;
    /* The next program inherits what is ignored, but not a handler of ours in its place. */
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        struct kernel_action action = task->process->actions[signal - 1];
        if (task->process->replaced_actions & SIGNAL_BIT(signal) &&
            action.handler == (uintptr_t)SIG_IGN) {
            install(task, signal, action);
            call->on_exit = after_failed_exec;
        }
    }
}

void signals_show_mask(struct task *task)
{
    if (task->hides_mask)
        tracee_set_mask(task, task->signal_mask);
    task->hides_mask = false;
}

static void hide_mask(struct task *task)
{
    task->hides_mask = task->signal_mask & needed_signals(task);
    if (task->hides_mask)
        tracee_set_mask(task, task->signal_mask & ~needed_signals(task));
}

void signals_forced(struct task *task, int signal)
{
    bool was_blocked = !task->hides_mask && task->signal_mask & SIGNAL_BIT(signal);
    if (was_blocked || action_for_kernel(task, signal).handler == (uintptr_t)SIG_IGN)
        task->reset_actions |= SIGNAL_BIT(signal);
    if (was_blocked)
        hide_mask(task);
}

int signals_deliver(struct task *task, int signal)
{
    struct kernel_action *action = &task->process->actions[signal - 1];
    uint64_t bit = SIGNAL_BIT(signal);
    siginfo_t info = {0};
    if (bit & needed_signals(task))
        ptrace(PTRACE_GETSIGINFO, task->tid, 0, &info);
    bool is_raised = info.si_code > 0, is_blocked = task->signal_mask & bit;
    if (bit & needed_signals(task) && is_blocked && !is_raised) {
        task->keeps_mask = true; /* or it would come again and again */
        return signal;
    }
    bool is_fatal = action->handler == (uintptr_t)SIG_DFL ||
                    (is_raised && (is_blocked || !has_handler(action)));
    bool would_be_caught =
        task->process->replaced_actions & bit || (has_handler(action) && task->hides_mask);
    if (bit & needed_signals(task) && is_fatal && would_be_caught) {
        *action = (struct kernel_action){0};
        install(task, signal, *action);
        task->signal_mask &= ~bit;
        task->reset_actions = 0;
        if (signal != SIGSEGV || !is_raised)
            raw_syscall(SYS_tkill, task->tid, signal);
        return 0;
    }
    if (is_raised)
        task->signal_mask &= ~bit;
    if (!has_handler(action))
        return task->process->replaced_actions & bit ? 0 : signal;
    task->entered_action = *action;
    task->entered_action.mask |= task->signal_mask | (action->flags & SA_NODEFER ? 0 : bit);
    if (action->flags & SA_RESETHAND) {
        action->handler = (uintptr_t)SIG_DFL;
        task->reset_actions |= task->process->replaced_actions & bit;
    }
    return signal;
}

/* A fault that is yet to be reported has unblocked its signal, which the program did not. */
static void learn_mask(struct task *task)
{
    uint64_t mask = tracee_get_mask(task) | (task->entered_action.mask & needed_signals(task));
    if (!(task->signal_mask & ~mask & needed_signals(task)) || !tracee_has_fault_pending(task))
        task->signal_mask = mask;
    task->keeps_mask &= (mask & needed_signals(task)) != 0;
}

void signals_reach_handler(struct task *task)
{
    if (!task->entered_action.handler || !task->space->workspace->rescue ||
        task->registers.instruction != lifeline_address(task, rescue_from_signal))
        return;
    task->registers.instruction = task->entered_action.handler;
    tracee_set_mask(task, task->entered_action.mask);
}

void signals_before_resuming(struct task *task, int signal)
{
    if (!signal && !task->in_call) {
        if (!task->hides_mask)
            learn_mask(task);
        task->entered_action = (struct kernel_action){0};
    }
    while (!signal && task->reset_actions && (task->at_call_entry || !task->in_call)) {
        int reset = __builtin_ctzll(task->reset_actions) + 1;
        task->reset_actions &= ~SIGNAL_BIT(reset);
        lifeline_note_action(task, reset);
        install(task, reset, action_for_kernel(task, reset));
    }
}

void signals_set_mask(struct task *task, int signal)
{
    /* Setting the mask would make the kernel forget the one that an ended wait was given. */
    if (signal || task->in_call)
        signals_show_mask(task);
    else if (!task->hides_mask && !task->keeps_mask && !tracee_left_masked_wait(task))
        hide_mask(task);
}
