/*
 * Finds reads that escaped the hooks, by comparing what the kernel says this process has read
 * (rchar in /proc/self/io) with what hooked calls returned.
 */
#pragma once

#include "common/syscalls.h"
#include "preload/thread.h"

void accounting_start(struct thread *thread);
void accounting_in_child(void);

/* Writes a note if the kernel has counted more. */
void accounting_check(struct thread *thread);

/* A read by the shim itself. */
void accounting_own_read(size_t bytes);

/* A read is counted in full before it is made, so that a check never finds the kernel ahead. */
static inline uint64_t accounting_expect(struct thread *thread, const struct syscall_info *info,
                                         const long arguments[6])
{
    if (info->call == TRACE_CALL_SPLICE) /* the kernel leaves it out */
        return 0;
    uint64_t most = info->size_arg ? (uint64_t)arguments[info->size_arg] : INT32_MAX;
    most = most < INT32_MAX ? most : INT32_MAX;
    thread->bytes_counted += most;
    return most;
}

static inline void accounting_settle(struct thread *thread, uint64_t most, long result)
{
    if (most)
        thread->bytes_counted -= most - (result > 0 ? result : 0);
}
