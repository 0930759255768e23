#include "tracer/ptrace/process/tracee.h"

static const int SIGNALS[] = {[TRAP_SIGNAL_SEGV] = SIGSEGV, [TRAP_SIGNAL_TRAP] = SIGTRAP};

static struct kernel_sigaction *action_of(const struct task *task, int signal)
{
    for (int i = 0; i < TRAP_SIGNAL_COUNT; i++)
        if (SIGNALS[i] == signal)
            return &task->process->trap_actions[i];
    return NULL;
}

void signals_learn(struct task *task)
{
    uintptr_t room = task->space->workspace->data;
    for (int i = 0; i < TRAP_SIGNAL_COUNT; i++) {
        struct kernel_sigaction *action = &task->process->trap_actions[i];
        inject_call(task, SYS_rt_sigaction, SIGNALS[i], 0, room, sizeof action->mask);
        tracee_read(task, action, room, sizeof *action);
    }
}

static void after_sigaction(struct task *task, long result)
{
    if (result == 0)
        *action_of(task, task->call.arguments[0]) = task->call.action;
}

void signals_enter(struct task *task)
{
    struct call *call = &task->call;
    if (call->number == SYS_rt_sigaction && action_of(task, call->arguments[0]) &&
        host_copy_in(&call->action, call->arguments[1], sizeof call->action))
        call->on_exit = after_sigaction;
}

static void reinstall(struct task *task, int signal)
{
    uintptr_t room = task->space->workspace->data;
    const struct kernel_sigaction *action = action_of(task, signal);
    if (tracee_write(task, room, action, sizeof *action) == sizeof *action)
        inject_call(task, SYS_rt_sigaction, signal, room, 0, sizeof action->mask);
}

void signals_delivering(struct task *task, int signal)
{
    struct kernel_sigaction *action = action_of(task, signal);
    if (action && action->flags & SA_RESETHAND && action->handler != (uintptr_t)SIG_IGN)
        action->handler = (uintptr_t)SIG_DFL;
}

void signals_repair(struct task *task)
{
    for (int i = 0; i < TRAP_SIGNAL_COUNT; i++) {
        uint64_t handler = task->process->trap_actions[i].handler;
        /* SIGTRAP is never blocked during a step. */
        bool blocked = SIGNALS[i] == SIGSEGV && task->signal_mask & signal_bit(SIGSEGV);
        if (handler == (uintptr_t)SIG_IGN || (blocked && handler != (uintptr_t)SIG_DFL))
            reinstall(task, SIGNALS[i]);
    }
}
