/* Drives one stopped task while the others wait. Each leaves it stopped, or lost. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* Has the task make a system call, and leaves it as it was. Returns the result, or -errno. */
long inject_call6(struct task *task, long number, const long arguments[6]);
#define inject_call(task, number, ...) inject_call6(task, number, (const long[6]){__VA_ARGS__})

/* From a call's entry to its exit: the first makes the call, and the second leaves it out. */
long inject_finish_call(struct task *task);
void inject_skip_call(struct task *task);

/* Runs to the next system-call stop or signal, and returns that signal; 0 if the task is lost. */
int inject_run(struct task *task, int how);
