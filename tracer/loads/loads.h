/* Carrying out and recording the program's accesses to guarded memory: what the shim calls. */
#pragma once

#include "common/trace/format.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

void loads_start(enum trace_load_mode mode);

/*
 * Sees every SIGSEGV, SIGBUS, SIGTRAP, SIGFPE and SIGILL that the processor raised, first, on the
 * work stack. True if it was the tracer's own. Otherwise `info` and `context` are left as the
 * program would have seen them untraced.
 */
bool loads_handle_fault(siginfo_t *info, ucontext_t *context);

/*
 * Another signal has come for the program; called on the work stack. True if `context` is, or has
 * been made, the program's own state. After false the signal is kept: see host_signal_gate.
 */
bool loads_interrupt(ucontext_t *context);

/* The program unmapped, replaced or reprotected this range, which may have held code. */
void loads_code_changed(uintptr_t start, size_t size);

/* host_phase has changed, or recording has stopped. No later load may join an earlier run. */
void loads_phase_changed(void);

void loads_before_fork(void);

/* In the child, the thread is alone, and its stream has left the parent's chunks. */
void loads_after_fork(bool in_child);

/* The thread is exiting or about to share its state with a vfork child, or that child is gone. */
void loads_thread_detach(bool exiting);
