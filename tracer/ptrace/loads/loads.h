/* The tracer as a host of the guard engine: what it does for loads at each kind of stop. */
#pragma once

#include "tracer/ptrace/process/tracee.h"

/* host.c */

void loads_become_host(const struct engine_settings *settings);

/* Has the engine serve this task, until another is selected. */
void loads_select(struct task *task);

/* The task's current call, as the engine takes it. */
struct program_call *loads_program_call(struct task *task);

void loads_enter_call(struct task *task);

/* Leaves the result that the program sees. False if it is to make the call again instead. */
bool loads_exit_call(struct task *task, long *result);

/* mappings.c */

/* At the entry. If it maps `to_guard` or changes guards, carries it out and ends past its exit. */
void loads_enter_memory_call(struct task *task, struct opening *to_guard);

/* Takes over the program's mappings of data files, while every task of the space is parked. */
void loads_guard_existing(struct task *task);

/* faults.c: at a SIGSEGV. Returns the signal that the program is to get, or 0. */
int loads_fault(struct task *task);

/* No task's later load may join an earlier record, and so take its time. */
void loads_end_all_records(void);
