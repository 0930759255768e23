/* Phase markers: access and stat calls on /dev/null/readscope/NAME. */
#pragma once

#include "preload/call.h"

void phases_start(struct thread *thread, const char *name, bool is_marker);

/* Any call of the role SYSCALL_MARKER. */
long phases_call(struct call *call);
