/* Tasks being born, changing program, and ending. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* A process that the tracer knows nothing of. Nothing is recorded until family_introduce. */
struct task *family_found(const struct engine_settings *settings, pid_t pid);
struct task *family_add_thread(struct task *sibling, pid_t tid);

/* Starts the trace file of a task whose space is new. */
void family_introduce(struct task *task);

/* At the parent's fork, vfork or clone event. */
void family_add_child(struct task *parent, pid_t tid);

/* At an exec event. Returns the task that takes the place of `task`. */
struct task *family_exec(struct task *task);

/* Forgets the task. For the last of a process, the trace says how it ended. */
void family_end(struct task *task, enum trace_ending ending, int value);
