/*
 * The memory that other threads' system calls are using right now. The kernel fails a call whose
 * memory is guarded, or moved back, while it runs, so such pages are left as they are.
 *
 * A call pins and then reads the table; a change calls guards_will_change and then reads the pins.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These concern the calling thread's current call. */
void pin_range(uintptr_t start, uintptr_t end);
void pin_futex(uintptr_t word);
void pins_release(void);

/* Calls `visit` for each range that this thread has pinned, in whole pages. */
void pins_for_each_own(void (*visit)(uintptr_t start, uintptr_t end));

/* Narrows [*start, *end) to its first stretch of pages that no other thread has pinned. */
bool pins_first_free(uintptr_t *start, uintptr_t *end);
bool pins_overlap(uintptr_t start, uintptr_t end);

/* Wakes the threads that wait on a word of this range at its second address. */
void pins_wake_futexes(uintptr_t start, uintptr_t end, intptr_t displacement);

void pins_after_fork(void);
