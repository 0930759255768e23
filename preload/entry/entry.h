/* What the shim's start and its dispatcher call in this folder. */
#pragma once

#include "preload/shim.h"

/*
 * Sanitizers and other preloaded libraries replace libc's functions for everyone.
 * Called from the shim, theirs would start them too early, or run inside a signal handler, so they
 * are bypassed.
 */
void bindings_start(void);

/* The calls by which a program takes rights away from itself, and so from the shim. */
long confinement_call(struct call *call);

/* Acts on a filter that was inherited over exec. */
void confinement_start(void);

/* If so, the program makes its system calls itself, and the shim makes none. */
static inline bool confinement_bars_shim(void)
{
    return barred_uses & USE_RECORDING || (thread_sole_guest && thread_sole_guest->stands_aside);
}

/* The calls that change mappings. */
long memory_call(struct call *call);

void phases_start(struct thread *thread, const char *name, enum trace_marker marker);

/* Phase markers: access and stat calls on /dev/null/readscope/NAME. */
long phases_call(struct call *call);

/* Programs and libraries as they come and go: each is noted in the trace, and hooked. */
void modules_start(struct thread *thread);

/* The loader's own calls tell when a library is in place, before any of its code has run. */
void modules_loader_mapped(struct thread *thread, int fd, uint64_t offset, uintptr_t address);
void modules_loader_closing(struct thread *thread, int fd);
