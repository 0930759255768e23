/* What the tracer can do with a stopped task. */
#pragma once

#include "arch/page.h"
#include "arch/syscall.h"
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

/* waiting.c: collects the tasks' stops and deaths, and hands them out in turn */

struct report_of_task {
    pid_t tid;
    int status;
};

/* False, with errno set, when a signal came or no task is left. */
bool waiting_next(struct report_of_task *report);

/* Waits for this task's next stop. False, with the task lost, if it died or was replaced. */
bool waiting_for(struct task *task, int *status);

/* Has waiting_next give this later. */
void waiting_defer(struct report_of_task report);

/* resume.c: lets a task go on, in the way that makes it stop where it is next needed */

/* Called once the seccomp filter has shown itself. Until then every call stops. */
void resume_trust_filter(void);
bool resume_stops_at_every_call(const struct task *task);
void resume(struct task *task, int signal);

/* inject.c: drives one task while the others wait. Each leaves it stopped, or lost. */

/* Has the task make a system call, and leaves it as it was. Returns the result, or -errno. */
long inject_call6(struct task *task, long number, const long arguments[6]);
#define inject_call(task, number, ...) inject_call6(task, number, (const long[6]){__VA_ARGS__})

/* From a call's entry to its exit, without making it. */
void inject_skip_call(struct task *task);

/* Runs to the next system-call stop or signal, and returns that signal; 0 if the task is lost. */
int inject_run(struct task *task, int how);

/* workspace.c */

/* Prepares the task's space for its first guard. False if the process has no room. */
bool workspace_open(struct task *task);
void workspace_close(struct task *task);
bool workspace_set_code(struct task *task, const uint8_t code[REMOTE_CODE_SIZE]);

/* CALL_ROOM_SIZE bytes that are the task's own, or 0. */
uintptr_t workspace_room(const struct task *task);

/* Further pages, or 0. */
uintptr_t workspace_map(struct task *task, size_t size);

/* signals.c */
void signals_learn(struct task *task);
void signals_enter(struct task *task);
void signals_delivering(struct task *task, int signal);
void signals_repair(struct task *task);
