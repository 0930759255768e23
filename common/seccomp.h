/* What a seccomp filter would do to the system calls that tracing makes. */
#pragma once

#include "arch/libc.h"
#include <linux/seccomp.h>

/* Tells the stops of the ptrace engine's own filter, after which a call runs, from any other's. */
enum {
    FILTER_MARK = 0x5253
};

/* A system call that tracing makes, and what for. */
struct need {
    int16_t number;
    uint16_t uses; /* a bit for each */
    bool may_fail;
    uint8_t known, value; /* a bit for the one argument whose value is known, if any */
};
#define WITH(index, given) .known = 1 << (index), .value = (given)
#define MAY_FAIL .may_fail = true

/* The uses that a struct sock_fprog may bar, whatever the unknown arguments are. */
unsigned seccomp_bars(uintptr_t filter, bool (*copy_in)(void *to, uintptr_t from, size_t size),
                      const struct need *needs, size_t count);

/* What the shim makes system calls for. */
enum shim_use {
    USE_RECORDING = 1 << 0,
    USE_OPENING = 1 << 1, /* files of its own, beside the program's */
    USE_ACCOUNTING = 1 << 2,
    USE_HANDLES = 1 << 3,
    USE_OWN_THREAD = 1 << 4,
    USE_KERNEL_COPY = 1 << 5,
    USE_PATCHING = 1 << 6,
    USE_LOADS = 1 << 7,
    USE_FORK = 1 << 8,
    USE_EXEC = 1 << 9,
    USE_DISK_COUNTS = 1 << 10,
    USE_SOCKETS = 1 << 11,
    USE_HANDOVER = 2 * USE_SOCKETS,
};

/* Those that this process has forbidden itself. */
extern unsigned barred_uses;
