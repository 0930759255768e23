/* The calls by which a program takes rights away from itself, and so from the shim. */
#pragma once

#include "preload/call.h"

/* Once set, the program makes its system calls itself, and the shim makes none. */
extern bool confinement_bars_shim;

long confinement_call(struct call *call);
