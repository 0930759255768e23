/* Makes a signal wait while the shim is at work, and lets it in when the program could have it. */
#pragma once

#include "preload/thread.h"

/* From a handler: has this signal come again once host_release_signal is called. */
void gate_keep(struct thread *thread, const siginfo_t *info, ucontext_t *context);

/*
 * A kept real-time signal goes to the back of the thread's queue. Until it comes round again, each
 * one that overtook it is exchanged for the one before.
 */
void gate_restore_order(struct thread *thread, siginfo_t *info);

/* Holds a fault signal that was sent while the program has it blocked. */
void gate_stash(struct thread *thread, const siginfo_t *info);
const siginfo_t *gate_unstash(struct thread *thread, int number);

/* Sends the stashed signals that the program no longer blocks. */
void gate_send_stashed(struct thread *thread);
void gate_send_to_self(const struct thread *thread, const siginfo_t *info);

/* Makes a system call with the gate open: handlers may run in it, and may never return. */
long gate_open_for_call(struct thread *thread, struct open_call *call, long number,
                        const long arguments[6]);

/* Blocks every signal once none is being kept, and returns the kernel's mask from before. */
signal_mask gate_block_all(struct thread *thread, const struct hook_frame *frame);
