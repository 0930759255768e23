#include "arch/machine.h"
#include "preload/signals/signals.h"

/* The flags in which the kernel's action differs from the program's. */
static const unsigned long REPLACED_FLAGS =
    SA_SIGINFO | SA_RESETHAND | SA_NODEFER | SA_ONSTACK | SA_RESTART | HAS_RESTORER;

struct signal_actions main_actions;

static long kernel_sigaction(int number, const struct kernel_action *action,
                             struct kernel_action *old)
{
    return raw_syscall(SYS_rt_sigaction, number, action, old, sizeof(signal_mask));
}

static struct kernel_action for_kernel(int number, const struct kernel_action *action)
{
    if (!has_handler(action) && !(SIGNAL_BIT(number) & RESERVED_SIGNALS))
        return *action;
    unsigned long flags = has_handler(action) ? action->flags : SA_ONSTACK | SA_RESTART;
    return (struct kernel_action){
        .handler = (uintptr_t)handle_signal,
        .flags = (flags | SA_SIGINFO | HAS_RESTORER) & ~(unsigned long)(SA_RESETHAND | SA_NODEFER),
        .restorer = flags & HAS_RESTORER ? action->restorer : (uintptr_t)signal_return,
        .mask = ALL_SIGNALS,
    };
}

/* Handlers read the table without the lock, and a change must not be interrupted by one. */
static void store(struct signal_actions *actions, int number, const struct kernel_action *action)
{
    __atomic_fetch_add(&actions->version, 1, __ATOMIC_ACQ_REL);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    actions->of[number] = *action;
    actions->of[number].mask &= ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
    __atomic_fetch_add(&actions->version, 1, __ATOMIC_ACQ_REL);
}

struct kernel_action actions_get(const struct signal_actions *actions, int number)
{
    for (;;) {
        unsigned version = __atomic_load_n(&actions->version, __ATOMIC_ACQUIRE);
        struct kernel_action action = actions->of[number];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (version % 2 == 0 && version == __atomic_load_n(&actions->version, __ATOMIC_RELAXED))
            return action;
        raw_syscall(SYS_sched_yield);
    }
}

/* The kernel still answers for `old`, as it knows which flags it drops. */
static long exchange(struct signal_actions *actions, int number, const struct kernel_action *action,
                     struct kernel_action *old)
{
    lock_acquire(&actions->lock);
    struct kernel_action previous = actions->of[number], installed;
    if (action) {
        installed = for_kernel(number, action);
        store(actions, number, action);
    }
    long result = kernel_sigaction(number, action ? &installed : NULL, old);
    if (result != 0 && action)
        store(actions, number, &previous);
    lock_release(&actions->lock);

    if (result == 0 && old->handler == (uintptr_t)handle_signal) {
        previous.flags = (previous.flags & REPLACED_FLAGS) | (old->flags & ~REPLACED_FLAGS);
        *old = previous;
    }
    return result;
}

long actions_change(const struct call *call)
{
    const long *arguments = call->frame->arguments;
    int number = arguments[0];
    struct kernel_action action, old = {0};
    if (arguments[3] != sizeof(signal_mask))
        return -EINVAL;
    if (arguments[1] && !host_copy_in(&action, arguments[1], sizeof action))
        return -EFAULT;
    if (number < 1 || number > LAST_SIGNAL)
        return -EINVAL;
    long result =
        exchange(call->thread->signals.actions, number, arguments[1] ? &action : NULL, &old);
    if (result == 0 && arguments[2] && !host_copy_out(arguments[2], &old, sizeof old))
        return -EFAULT;
    return result;
}

void actions_reset(struct signal_actions *actions, int number)
{
    struct kernel_action action = actions_get(actions, number), old = {0};
    action.handler = (uintptr_t)SIG_DFL;
    exchange(actions, number, &action, &old);
}

void actions_follow_clearing(struct signal_actions *actions)
{
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        bool ignored = actions->of[number].handler == (uintptr_t)SIG_IGN;
        struct kernel_action action = {.handler = (uintptr_t)(ignored ? SIG_IGN : SIG_DFL)},
                             old = {0};
        if (SIGNAL_BIT(number) & RESERVED_SIGNALS)
            exchange(actions, number, &action, &old);
        else
            store(actions, number, &action);
    }
}

void actions_hand_back(const struct signal_actions *actions)
{
    /* Another thread may be in the midst of a load that met a guard. */
    signal_mask kept =
        guards_in_use && threads_are_several() ? RESERVED_SIGNALS : SIGNAL_BIT(SIGTRAP);
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        struct kernel_action action = actions_get(actions, number);
        if (!(SIGNAL_BIT(number) & kept) &&
            (has_handler(&action) || SIGNAL_BIT(number) & RESERVED_SIGNALS))
            kernel_sigaction(number, &action, NULL);
    }
}

void actions_stop_catching(int number)
{
    kernel_sigaction(number, &(struct kernel_action){.handler = (uintptr_t)SIG_DFL}, NULL);
}

void actions_reveal_ignored(const struct signal_actions *actions, bool reveal)
{
    for (signal_mask left = RESERVED_SIGNALS; left; left &= left - 1) {
        int number = __builtin_ctzll(left) + 1;
        struct kernel_action action = actions_get(actions, number);
        struct kernel_action installed = reveal ? action : for_kernel(number, &action);
        if (action.handler == (uintptr_t)SIG_IGN)
            kernel_sigaction(number, &installed, NULL);
    }
}

void actions_start(struct thread *thread)
{
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        struct kernel_action action = {0}, old = {0};
        if (kernel_sigaction(number, NULL, &action) == 0 &&
            (has_handler(&action) || SIGNAL_BIT(number) & RESERVED_SIGNALS))
            exchange(thread->signals.actions, number, &action, &old);
    }
}
