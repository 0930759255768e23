/* What the shim's start and its dispatcher call in this folder. */
#pragma once

#include "preload/call.h"

/*
 * Sanitizers and other preloaded libraries replace libc's functions for everyone.
 * Called from the shim, theirs would start them too early, or run inside a signal handler, so they
 * are bypassed.
 */
void bindings_start(void);

/* Once set, the program makes its system calls itself, and the shim makes none. */
extern bool confinement_bars_shim;

/* The calls by which a program takes rights away from itself, and so from the shim. */
long confinement_call(struct call *call);

/* The calls that change mappings. */
long memory_call(struct call *call);

void phases_start(struct thread *thread, const char *name, bool is_marker);

/* Phase markers: access and stat calls on /dev/null/readscope/NAME. */
long phases_call(struct call *call);
