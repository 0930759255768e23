/* The parts of host.c that only the shim itself uses. */
#pragma once

#include "preload/thread.h"

void host_start(void);

/* For a signal handler, whose frame already holds the vector registers. */
void host_on_work_stack_from_handler(struct thread *thread, void (*work)(void *), void *argument);

/* Runs work on a thread that has an empty table of descriptors. False if there can be none. */
bool host_with_own_descriptors(void (*work)(void *), void *argument);

/* A longer string is cut to fit. */
bool host_copy_string_in(char *to, uintptr_t from, size_t capacity);
