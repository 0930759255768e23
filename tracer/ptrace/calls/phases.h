/* Phase markers. */
#pragma once

#include "tracer/ptrace/process/task.h"

void phases_enter_marker(struct task *task);

/* Defines, in a new trace file, the phase that the process had before its fork or exec. */
void phases_carry_over(struct task *task);
