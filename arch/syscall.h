/*
 * System calls that bypass libc: no hook sees them, and they return -errno and leave errno be.
 *
 * Make only calls that every processor has: openat, not open. Tables may name the older ones, since
 * a processor that lacks one defines its name as a number that its kernel leaves unused.
 */
#pragma once

#include "arch/kernel.h"

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f);

/*
 * For recording also seccomp's NATIVE_AUDIT_ARCH and COMPAT_AUDIT_ARCH, CLONE_TLS_ARGUMENT, and
 * MAP_LOW_ADDRESS: any flags of mmap that confine it to a part of the address space.
 */
#include "native/syscall.h"

#define RAW_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    raw_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define raw_syscall(...) RAW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline long raw_syscall_with(long number, const long arguments[6])
{
    return raw_syscall6(number, arguments[0], arguments[1], arguments[2], arguments[3],
                        arguments[4], arguments[5]);
}

static inline bool raw_failed(long result)
{
    return (unsigned long)result > -4096UL;
}
