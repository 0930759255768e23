/* Lets a task go on, in the way that makes it stop where it is next needed. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* Called once the seccomp filter has shown itself. Until then every call stops. */
void resume_trust_filter(void);

bool resume_stops_at_every_call(const struct task *task);
void resume(struct task *task, int signal);
