/* The few things that C cannot say, for the shim. */
#pragma once

#include "arch/libc.h"

/* The program's own system call. Sets `*completed` in the instruction at the label below. */
long program_syscall(long number, const long arguments[6], volatile bool *completed);
extern const char program_syscall_returned[];

/* A handler that finds a fault between these labels resumes at the second. */
bool copy_or_fail(void *to, const void *from, size_t size);
extern const char copy_may_fault[], copy_failed[];

/*
 * A program may have the processor check accesses, as for alignment, in ways that the shim's code
 * fails. Every way into the shim suspends that, and gives the result back once to resume it.
 */
unsigned cpu_suspend_checks(void);
void cpu_resume_checks(unsigned checks);

/* Its other values are the processor's own. */
enum vector_saving {
    SAVE_NOTHING
};

enum vector_saving vector_saving_here(void);
void call_on_stack(void (*work)(void *), void *argument, void *stack_top, enum vector_saving how);

void signal_return(void);
