/* Asks the kernel whether an access would fault, without making one that could. */
#pragma once

#include "arch/syscall.h"

#include <linux/futex.h>

static inline bool probe_readable(uintptr_t address)
{
    address &= ~(uintptr_t)3;
    return raw_syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, 0) != -EFAULT;
}

/* Adds zero to the word, atomically. */
static inline bool probe_writable(uintptr_t address)
{
    int nobody = 0;
    return raw_syscall(SYS_futex, &nobody, FUTEX_WAKE_OP_PRIVATE, 0, 0, address & ~(uintptr_t)3,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) != -EFAULT;
}
