/*
 * When a thread dies, the kernel follows its list of robust mutexes at the program's addresses, and
 * no hook runs first. So a page that holds one cannot stay guarded, or its waiters would hang.
 */
#pragma once

#include <stdbool.h>

/* For the mutex that this thread is locking. True if a guard was lifted. */
bool robust_lift_pending(void);

/* For those that it holds, which translated code may have locked without a fault. */
void robust_lift_held(void);
