/* What a seccomp filter would do to the system calls that tracing makes. */
#pragma once

#include "arch/libc.h"
#include <linux/seccomp.h>

/* Tells the stops of the ptrace engine's own filter, after which a call runs, from any other's. */
enum {
    FILTER_MARK = 0x5253
};

enum verdict {
    VERDICT_ALLOWED,
    VERDICT_FAILS,
    VERDICT_FATAL
};

struct seccomp_question {
    struct seccomp_data call; /* its instruction pointer is never known */
    unsigned known_arguments; /* a bit for each */
    bool (*copy_in)(void *to, uintptr_t from, size_t size);
};

/* The worst that may happen, whatever the unknown fields are. `filter` is a struct sock_fprog. */
enum verdict seccomp_verdict(uintptr_t filter, const struct seccomp_question *question);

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
};

/* Those that this process has forbidden itself. */
extern unsigned barred_uses;
