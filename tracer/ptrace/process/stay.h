/*
 * Stays in the runtime, as the rest of the tracer sees them; tracer/runtime/exchange.h tells what
 * they are. Where the processor has no runtime, these do nothing.
 */
#pragma once

#include "tracer/ptrace/process/task.h"

/* Whether loads are translated, unless something about a process forbids it. */
bool stays_are_possible(const struct engine_settings *settings);

/* How much of a workspace with a lifeline is to be kept for the runtime's code. */
size_t stays_code_size(const struct engine_settings *settings);

/* At a fault on an exact guard. True if the instruction will be carried out in a stay. */
bool stay_for_load(struct task *task);

/* At a call's entry, and with its result. After true, the task is to make the call again. */
bool stay_before_call(struct task *task);
void stay_after_call(struct task *task, long result, bool used_data_file);

/* The last thing before the task runs. True if it is to run with no stop at system calls. */
bool stay_begin_if_due(struct task *task, int signal);

/* At any stop. False if the task has the program's registers, and the stop is the program's. */
bool stay_takes_stop(struct task *task, int status);

/* Where the task's state in the runtime is, for the rescue code; or 0. */
uintptr_t stay_state_address(const struct task *task);

/* What threads have been told no longer holds. */
void stays_guards_changed(struct task *task);
void stays_modules_changed(struct space *space);
void stays_phase_changed(void);
void stays_forget_files(const GHashTable *files, unsigned first, unsigned last);

/* Whether the thread has let go of this descriptor's position. If not, it soon leaves. */
bool stay_yields_position(struct task *task, int fd);

/* Brings the trace up to date with the threads that are in a stay. The second stops them first. */
void stays_copy_records(void);
void stays_halt(void);

void stay_forget_task(struct task *task);
void stays_free(struct space *space);
