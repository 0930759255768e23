/* Following a tree of processes from stop to stop. */
#pragma once

#include "tracer/ptrace/calls/calls.h"
#include "tracer/ptrace/engine.h"

/* stops.c: decides what each stop of a task means */

void stops_handle(const struct engine_settings *settings, struct report_of_task report);

/* Whether a new task has stopped that its parent has yet to report. */
bool stops_await_parent(void);

/* family.c: tasks being born, changing program, and ending */

/* A process that the tracer knows nothing of. Nothing is recorded until family_introduce. */
struct task *family_found(const struct engine_settings *settings, pid_t pid);

/* Starts the trace file of a task whose space is new. */
void family_introduce(struct task *task);

/* At the parent's fork, vfork or clone event. */
void family_add_child(struct task *parent, pid_t tid);

/* At an exec event. Returns the task that takes the place of `task`. */
struct task *family_exec(struct task *task);

/* Forgets the task. For the last of a process, the trace says how it ended. */
void family_end(struct task *task, enum trace_ending ending, int value);

/* adopt.c: serves the shim at the other end. Returns the process that is now traced, or 0. */
pid_t adopt_at_exec(const struct engine_settings *settings, int channel);

/* filter.c: has a program that has yet to run its first instruction install the filter. */
void filter_inject(struct task *task);

/* gather.c: brings all tasks of a space to rest outside any call, to attach to it or to leave it */

void gather_start(struct space *space, enum gathering purpose);

/* At a trap: true if the task is now parked, and must not be resumed. */
bool gather_park(struct task *task);

/* Carries out the purpose of each gathering that is complete. */
void gather_advance(void);

/* restarts.c: calls such as epoll_wait fail with EINTR where others restart; tracing must not */

/* At the first stop after tracee_interrupt. */
void restarts_after_tracer(struct task *task);

/* A signal that the program ignores never wakes it untraced, but does under a tracer. */
void restarts_after_signal(struct task *task, int signal);

/* The kernel keeps a timed futex's address for the restart, but a guarded word moves. */
void restarts_futexes_afresh(struct space *space);

/* The tracer process, and what it says to `record`. */

/* Sent by `record`, and by the kernel when `record` dies. */
#define TRACER_SIGNAL_DETACH SIGUSR1
#define TRACER_SIGNAL_ORPHANED SIGUSR2

/*
 * On `channel` the tracer sends the errno of seizing the target, waits for a byte, and at last
 * sends this.
 */
struct tracer_farewell {
    struct ptrace_outcome outcome;
    bool stays; /* for descendants that outlive the command */
};

/* refusal.c: says why the kernel would not let `target` be traced, and how to allow it. */
char *refusal_explain(const struct engine_settings *settings, pid_t target, int cause);

_Noreturn void tracer_main(const struct engine_settings *given, pid_t pid, int to_record);
_Noreturn void tracer_adopt(const struct engine_settings *given, int to_shim);

/* Holds nothing of the user's: no terminal, pipe or working directory. Returns `kept`, moved. */
int tracer_step_aside(int kept, const char *name);
long tracer_options(const struct engine_settings *given);
