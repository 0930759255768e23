/* Registers, memory and signal mask of a stopped task. */
#pragma once

#include "tracer/ptrace/process/task.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    SIGNAL_CALL_STOP = SIGTRAP | 0x80,
    /* Results that the program never sees: the kernel makes the call again. */
    RESTART_UNLESS_HANDLED = 514,
    RESTART_FROM_BLOCK = 516,
};

static inline int stop_event(int wait_status)
{
    return wait_status >> 16;
}

static inline uint64_t signal_bit(int signal)
{
    return 1ULL << (signal - 1);
}

/* False, with the task marked as lost, if it has been killed. */
bool tracee_fetch_registers(struct task *task);

/* Stores changed registers and lets it run. False, with the task marked as lost, if it cannot. */
bool tracee_run(struct task *task, enum __ptrace_request how, int signal);
void tracee_interrupt(struct task *task);

void tracee_set_arguments(struct task *task, const long arguments[6]);
void tracee_set_result(struct task *task, long result);

/* At a call's exit: has the task make it again. */
void tracee_repeat_call(struct task *task);

/* The address of the instruction that made the current system call. */
static inline uintptr_t tracee_call_address(const struct task *task)
{
    return stop_frame(&task->registers).address - CALL_INSTRUCTION_SIZE;
}

uint64_t tracee_get_mask(const struct task *task);
void tracee_set_mask(const struct task *task, uint64_t mask);

/* A trap is reported before a fault that came first, which may be a guard's. */
bool tracee_has_fault_pending(const struct task *task);

/* These keep to the memory's protection, and know nothing of guards. They return a byte count. */
size_t tracee_read(const struct task *task, void *to, uintptr_t from, size_t size);
size_t tracee_write(const struct task *task, uintptr_t to, const void *from, size_t size);
