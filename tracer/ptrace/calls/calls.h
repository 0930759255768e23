/* Sends each system call to the code that knows it. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* Fills in the number and the arguments of the call that the task is in. */
void calls_decode(const struct task *task, struct call *call);

/* Afterwards the task is at the call's entry, or past its exit if the tracer carried it out. */
void calls_enter(struct task *task);
void calls_exit(struct task *task);

/* The task will never reach the exit. */
void calls_abandon(struct task *task);
