/* process_vm_readv and process_vm_writev on another traced process, as MPI libraries use them. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* At the call's exit: carries on from the guard at which the kernel gave up. */
void remote_copy_finish(struct task *task, long result);
