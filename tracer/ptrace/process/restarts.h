/* Calls such as epoll_wait fail with EINTR where others restart. Tracing must not make them. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* At the first stop after tracee_interrupt. */
void restarts_after_tracer(struct task *task);

/* A signal that the program ignores never wakes it untraced, but does under a tracer. */
void restarts_after_signal(struct task *task, int signal);

/* The kernel keeps a timed futex's address for the restart, but a guarded word moves. */
void restarts_futex_afresh(struct task *task);
