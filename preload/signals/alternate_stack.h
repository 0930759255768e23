/*
 * A program may set an alternate stack too small for a signal frame, and never find out because it
 * never faults. Traced, it faults on every guarded load, so it is lent a larger one.
 */
#pragma once

#include "preload/call.h"

void alternate_stack_start(void);
long alternate_stack_change(const struct call *call);
