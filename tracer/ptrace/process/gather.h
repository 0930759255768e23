/* Brings all tasks of a space to rest outside any system call, to attach to it or to leave it. */
#pragma once

#include "tracer/ptrace/process/task.h"

void gather_start(struct space *space, enum gathering purpose);

/* At a trap: true if the task is now parked, and must not be resumed. */
bool gather_park(struct task *task);

/* Carries out the purpose of each gathering that is complete. */
void gather_advance(void);
