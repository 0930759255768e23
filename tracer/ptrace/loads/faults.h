/* Carries out and records an instruction that met a guard. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* At a SIGSEGV. Returns the signal that the program is to get, or 0. */
int faults_handle(struct task *task);
