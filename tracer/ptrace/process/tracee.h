/* What the tracer can do with a stopped task. */
#pragma once

#include "tracer/ptrace/process/proc.h"
#include "tracer/ptrace/process/stay.h"

#include <sys/ptrace.h>

enum {
    SIGNAL_CALL_STOP = SIGTRAP | 0x80,
    /* Results that the program never sees: the kernel makes the call again. */
    RESTART_IF_ASKED = 512,
    RESTART_UNLESS_HANDLED = 514,
    RESTART_FROM_BLOCK = 516,
};

static inline int stop_event(int wait_status)
{
    return wait_status >> 16;
}

/* False, with the task marked as lost, if it has been killed. */
bool tracee_fetch_registers(struct task *task);

void tracee_store_registers(struct task *task);

/* Stores changed registers and lets it run. False, with the task marked as lost, if it cannot. */
bool tracee_run(struct task *task, enum __ptrace_request how, int signal);
void tracee_interrupt(struct task *task);

/* At a call's exit: has the task make it again. */
void tracee_repeat_call(struct task *task);

/* The address of the instruction that made the current system call. */
static inline uintptr_t tracee_call_address(const struct task *task)
{
    return task->registers.instruction - CALL_INSTRUCTION_SIZE;
}

/* Whether it has left a call that the kernel will restart, or a wait under a mask of its own. */
bool tracee_will_restart(const struct task *task);
bool tracee_left_masked_wait(const struct task *task);

uint64_t tracee_get_mask(const struct task *task);
void tracee_set_mask(const struct task *task, uint64_t mask);

/* A trap is reported before a fault that came first, which may be a guard's or a call's. */
bool tracee_has_fault_pending(const struct task *task);

/* These keep to the memory's protection, and know nothing of guards. They return a byte count. */
size_t tracee_read(const struct task *task, void *to, uintptr_t from, size_t size);
size_t tracee_write(const struct task *task, uintptr_t to, const void *from, size_t size);

/* A descriptor of the tracer's for the same open file; negative before Linux 5.6. */
int tracee_copy_descriptor(const struct task *task, int fd);

/* waits.c: around a call that is timed */
void waits_begin(struct task *task);
struct trace_timing waits_end(struct task *task);

/* Touches a page of the task's. Gives zeros unless that took a major fault. */
struct trace_timing waits_bring_in(struct task *task, uintptr_t real_address);

/* waiting.c: collects the tasks' stops and deaths, and hands them out in turn */

struct report_of_task {
    pid_t tid;
    int status;
};

/* Set once any task has its calls raise SIGSYS. */
extern bool expects_diversions;

/* False, with errno set, when a signal came or no task is left. */
bool waiting_next(struct report_of_task *report);

/* Waits for this task's next stop. False, with the task lost, if it died or was replaced. */
bool waiting_for(struct task *task, int *status);

/* Has waiting_next give this later. */
void waiting_defer(struct report_of_task report);

/* resume.c: lets a task go on, in the way that makes it stop where it is next needed */

/* Set once the seccomp filter has shown itself. Until then every call stops. */
extern bool resume_trusts_filter;
void resume(struct task *task, int signal);

/* inject.c: drives one task while the others wait. Each leaves it stopped, or lost. */

/* Has the task make a system call, and leaves it as it was. Returns the result, or -errno. */
long inject_call6(struct task *task, long number, const long arguments[6]);
#define inject_call(task, number, ...) inject_call6(task, number, (const long[6]){__VA_ARGS__})

/* From a call's entry back to just before it. */
void inject_put_off_call(struct task *task);

/* Runs to the next system-call stop or signal, and returns that signal; 0 if the task is lost. */
int inject_run(struct task *task, int how);

/* workspace.c */

/* Prepares the task's space for its first guard. False if the process has no room. */
bool workspace_open(struct task *task);

/* Lifts every guard for good, as guards_stop does, and gives the program its signal actions. */
void workspace_retire(struct task *task, const char *why);

/* Leaves nothing of the tracer's in the process. Every task of it must be parked. */
void workspace_close(struct task *task);

bool workspace_set_code(struct task *task, const uint8_t code[REMOTE_CODE_SIZE]);

/* CALL_ROOM_SIZE bytes that are the task's own, or 0. */
uintptr_t workspace_room(const struct task *task);

/* Further pages, or 0. */
uintptr_t workspace_map(struct task *task, size_t size);

/* signals.c: the program's view of its signals, in a space that has a workspace */

void signals_learn(struct task *task);
void signals_hand_back(struct task *task);

/* The task was born without handlers. */
void signals_cleared(struct task *task);

/* At the entry of a call of the role SYSCALL_SIGNAL or SYSCALL_EXEC. */
void signals_enter(struct task *task);

/* The kernel has raised this signal for a reason of ours. */
void signals_forced(struct task *task, int signal);

/* The program is to get this signal. Returns the one to resume it with. */
int signals_deliver(struct task *task, int signal);

/* At a trap. If it is on its way into the rescue code for that signal, leads it to the handler. */
void signals_reach_handler(struct task *task);
void signals_before_resuming(struct task *task, int signal);

/* Gives the kernel the mask to resume it with; or, with the second, the program's own. */
void signals_set_mask(struct task *task, int signal);
void signals_show_mask(struct task *task);

/* lifeline.c: keeps the program able to go on without the tracer */

bool lifeline_serves(const struct task *task);
uintptr_t lifeline_address(const struct task *task, const void *in_rescue_code);

/* Outside any call: from now on the thread is rescued too. */
void lifeline_tie(struct task *task);
bool lifeline_is_tied(const struct task *task);
void lifeline_set_dispatch(const struct task *task, bool dispatches);
void lifeline_cut(struct task *task);

/* At a stop that has not been waited for. True if it stood for a call, and the task runs on. */
bool lifeline_divert(struct task *task, int signal);

/* Between these two, the task's registers are as the program would have them. */
void lifeline_after_stop(struct task *task);
void lifeline_before_resuming(struct task *task);

/* Returns the instruction to make the call with, or 0 if any will do. */
uintptr_t lifeline_before_injection(struct task *task);
void lifeline_before_step(struct task *task, const struct remote_detour *detour,
                          const struct stop_registers *of_copy);

/* For memory that is about to differ from what the guards said when a task was last resumed. */
void lifeline_add_move(struct task *task, struct rescue_move move);
void lifeline_note_runtime(const struct task *task, uintptr_t rescue);
void lifeline_note_action(const struct task *task, int signal);
void lifeline_note_skipping(const struct task *task, bool skips_calls);

/* tripwire.c: brings a thread to the rescue code where the kernel has no dispatch */

void tripwire_lay(struct task *task);
void tripwire_arm(struct task *task, bool is_armed);
void tripwire_remove(struct task *task);

/* False if the task has to be run in the usual way. */
bool tripwire_run(struct task *task, int signal);
