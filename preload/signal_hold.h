/* Makes a signal wait while the shim is at work, and lets it in when the program could have it. */
#pragma once

#include "preload/thread.h"

/* From a handler: has this signal come again once host_release_signal is called. */
void hold_keep(struct thread *thread, const siginfo_t *info, ucontext_t *context);

/*
 * A kept real-time signal goes to the back of the thread's queue. Until it comes round again, each
 * one that overtook it is exchanged for the one before.
 */
void hold_restore_order(struct thread *thread, siginfo_t *info);

/* Holds a fault signal that was sent while the program has it blocked. */
void hold_stash(struct thread *thread, const siginfo_t *info);
const siginfo_t *hold_unstash(struct thread *thread, int number);

/* Sends the stashed signals that the program no longer blocks. */
void hold_send_stashed(struct thread *thread);
void hold_send_to_self(const struct thread *thread, const siginfo_t *info);

/* Makes a system call with the hold lifted: handlers may run in it, and may never return. */
long hold_lifted_for_call(struct thread *thread, struct open_call *call, long number,
                          const long arguments[6]);

/* Blocks every signal once none is being kept, and returns the kernel's mask from before. */
signal_mask hold_block_all(struct thread *thread, const struct hook_frame *frame);
