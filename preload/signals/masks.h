/* The calls that take a signal mask or an alternate stack. */
#pragma once

#include "preload/call.h"

void masks_start(struct thread *thread);

/* Any call of the role SYSCALL_SIGNAL. */
long signals_call(struct call *call);

/* The next program inherits the kernel's mask, so for an exec the reserved signals are in it. */
void masks_reveal_blocked(struct thread *thread, const struct hook_frame *frame, bool reveal);
