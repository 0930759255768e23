/* Runs one instruction with its guarded operands pointed at the real bytes. */
#pragma once

#include "arch/x86_64/decode/instruction.h"
#include "tracer/ptrace/process/task.h"

/* Returns the signal that the instruction would have raised untraced, or 0. */
int step_instruction(struct task *task, const struct instruction *instruction);
