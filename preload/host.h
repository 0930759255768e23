/* The parts of host.c that only the shim itself uses. */
#pragma once

#include "preload/thread.h"

void host_start(void);

/* For a signal handler, whose frame already holds the vector registers. */
void host_on_work_stack_from_handler(struct thread *thread, void (*work)(void *), void *argument);

/* Runs work on a thread that has an empty table of descriptors. False if there can be none. */
bool host_with_own_descriptors(void (*work)(void *), void *argument);

/* Runs work that opens a file where no other thread can find a descriptor's number taken. */
void host_with_unseen_descriptors(void (*work)(void *), void *argument);

/* own_maps.c, for struct guard_host. */
bool own_maps_find(uintptr_t address, struct kernel_mapping *mapping);
