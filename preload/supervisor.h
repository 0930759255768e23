/* Debuggers and emulators, which take the faults and traps that guards and some hooks rely on. */
#pragma once

#include "arch/libc.h"

void supervisor_start(void);

/* Call before guarding anything. False if there is one: guarding has then stopped for good. */
bool supervisor_check(void);
