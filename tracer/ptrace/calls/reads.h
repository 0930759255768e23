/* Records reads, with the offsets that the kernel used. */
#pragma once

#include "tracer/ptrace/process/task.h"

void reads_enter(struct task *task);
void reads_enter_seek(struct task *task);

/* Adds the time and the caller of the current system call, and writes the read. */
void reads_record(struct task *task, struct trace_read read, bool runtime_file);
