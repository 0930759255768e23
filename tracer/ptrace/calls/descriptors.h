/* Calls that close, duplicate or unshare descriptors. */
#pragma once

#include "tracer/ptrace/process/task.h"

void descriptors_enter(struct task *task);
