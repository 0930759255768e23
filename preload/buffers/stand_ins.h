/*
 * Stand-ins for the functions that free, move or fill a buffer without a system call that says so.
 *
 * The shim exports none of them, so a run without buffers leaves the program's allocator untouched.
 * Once there are buffers, each library's imports of these functions point at the stand-ins.
 */
#pragma once

#include "arch/machine.h"
#include "tracer/loads/host.h"

struct stand_in {
    const char *name;
    void (*replacement)(void); /* NULL for a function that is only called */
    uintptr_t original;        /* 0 until it is found */
};

/* Each ends with a null name. The first entry is `free`, whose library must provide the others. */
extern struct stand_in allocator_stand_ins[];
extern struct stand_in stdio_stand_ins[];
extern struct stand_in coroutine_stand_ins[];

#define STAND_IN(index, name, function) [index] = {name, (void (*)(void))(function), 0}

/* Stand-ins run as the program's own code, so they hold its signals while they take locks. */
#define SIGNALS_HELD                                                                               \
    UNUSED __attribute__((cleanup(release_signals))) const unsigned checks =                       \
        (host_signal_hold.depth++, cpu_suspend_checks())

static inline void release_signals(const unsigned *checks)
{
    if (--host_signal_hold.depth == 0 && host_signal_hold.kept)
        host_release_signal(NULL);
    cpu_resume_checks(*checks);
}
