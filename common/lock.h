/* A futex lock. Inside a traced process, take it only while the program's signals are held. */
#pragma once

#include "arch/syscall.h"

#include <linux/futex.h>

/* Zero is unlocked, so a forked child frees a lock by clearing it. */
struct lock {
    int state;
};

enum {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_WANTED
};

static inline void lock_acquire(struct lock *lock)
{
    int expected = LOCK_FREE;
    if (__atomic_compare_exchange_n(&lock->state, &expected, LOCK_HELD, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&lock->state, LOCK_WANTED, __ATOMIC_ACQUIRE) != LOCK_FREE)
        raw_syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, LOCK_WANTED, 0);
}

static inline void lock_release(struct lock *lock)
{
    if (__atomic_exchange_n(&lock->state, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_WANTED)
        raw_syscall(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

/* Holds the lock until the block ends. */
static inline void lock_leave_block(struct lock *const *held)
{
    lock_release(*held);
}
#define LOCKED(which)                                                                              \
    UNUSED __attribute__((cleanup(lock_leave_block))) struct lock *const locked =                  \
        (lock_acquire(which), which)
