/* Shows the program the handlers, masks and stacks that it asked for. */
#pragma once

#include "preload/shim.h"

/* handler.c: the one handler that the kernel knows. It runs with every signal blocked. */
void handle_signal(int number, siginfo_t *info, void *context);

/* actions.c: the program's signal handlers. */
void actions_start(struct thread *thread);

long actions_change(const struct call *call);

struct kernel_action actions_get(const struct signal_actions *actions, int number);

/* Carries out SA_RESETHAND, from a handler. */
void actions_reset(struct signal_actions *actions, int number);

/* In a child whose handlers the kernel has dropped, the shim's among them. */
void actions_follow_clearing(struct signal_actions *actions);

/* Has the kernel call the program's handlers itself. SIGTRAP stays, as some hooks need it. */
void actions_hand_back(const struct signal_actions *actions);

/* Hands the kernel the default action, for a signal that is about to end the process. */
void actions_stop_catching(int number);

/* An ignored signal stays ignored across exec, but only if the kernel knows. */
void actions_reveal_ignored(const struct signal_actions *actions, bool reveal);

/* masks.c: the calls that take a signal mask or an alternate stack. */
void masks_start(struct thread *thread);

/* Any call of the role SYSCALL_SIGNAL. */
long signals_call(struct call *call);

/* The next program inherits the kernel's mask, so for an exec the reserved signals are in it. */
void masks_reveal_blocked(struct thread *thread, const struct hook_frame *frame, bool reveal);

/*
 * alternate_stack.c. A program may set an alternate stack too small for a signal frame, and never
 * find out because it never faults. Traced, it faults on every guarded load, so it is lent a larger
 * one.
 */
void alternate_stack_start(void);
long alternate_stack_change(const struct call *call);
