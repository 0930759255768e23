/*
 * The program's view of its signals, where that differs from the kernel's.
 *
 * Every handler is reached through the shim's own, which first takes what is the tracer's and makes
 * the rest wait while the shim is at work. SIGSEGV, SIGBUS and SIGTRAP are never really blocked.
 */
#pragma once

#include "arch/context.h"
#include "common/lock.h"
#include "common/signals.h"

#define ALL_SIGNALS (~(signal_mask)0)
#define RESERVED_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGTRAP))
#define FAULT_SIGNALS                                                                              \
    (RESERVED_SIGNALS | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGSYS))
#define FAULT_SIGNAL_COUNT 6

struct signal_actions {
    struct lock lock;
    unsigned version; /* odd during a change, so that handlers can read without the lock */
    struct kernel_action of[LAST_SIGNAL + 1];
};

extern struct signal_actions main_actions;

/* A hooked call during which the program's handlers may run. */
struct open_call {
    const struct hook_frame *frame;
    volatile bool completed;
    bool has_mask; /* the call waits under a mask of its own */
    signal_mask mask;
    signal_mask kernel_mask; /* the same without the reserved signals */
};

struct signal_state {
    struct signal_actions *actions;
    signal_mask blocked;   /* the reserved signals that the program believes blocked */
    signal_mask kept_mask; /* the kernel's mask from before a signal was kept */
    struct open_call *open_call;
    stack_t alternate;         /* the kernel's */
    stack_t program_alternate; /* what that stands in for, if it is the spare one */
    /* Fault signals that were sent, not raised, wait here: the kernel cannot be told to
     * block them. */
    signal_mask stashed;
    siginfo_t stash[FAULT_SIGNAL_COUNT];

    siginfo_t overtaken; /* see hold_restore_order; its number is 0 if there is none */
};

/* The kernel's mask is the first word of libc's much larger type. */
static inline signal_mask *context_mask(ucontext_t *context)
{
    return (signal_mask *)&context->uc_sigmask;
}

static inline signal_mask signals_set_kernel_mask(signal_mask mask)
{
    signal_mask old = 0;
    raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}

static inline bool signals_on_alternate_stack(const struct signal_state *state)
{
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)state->alternate.ss_sp <
           state->alternate.ss_size;
}
