/* arch/generic serves processors that can only read traces: no hook sees libc's calls there. */
#pragma once

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    long result = syscall(number, a, b, c, d, e, f);
    return result == -1 ? -errno : result;
}
