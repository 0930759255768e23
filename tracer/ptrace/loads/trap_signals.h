/*
 * When a fault or a step raises a signal that is blocked or ignored, the kernel unblocks it and
 * resets its action before the tracer hears of it. These put back what the program had set.
 */
#pragma once

#include "tracer/ptrace/process/task.h"

void trap_signals_learn(struct task *task);

/* At the entry of a call of the role SYSCALL_SIGNAL. */
void trap_signals_enter(struct task *task);

/* The program is about to get this signal, or none if it is 0. */
void trap_signals_delivering(struct task *task, int signal);

/* After a fault that the program is not to see, and the steps that followed it. */
void trap_signals_repair(struct task *task);
