/* pthread_cancel, for a thread that is in a hooked call. */
#pragma once

#include "preload/signals/state.h"

#include <ucontext.h>

enum {
    CANCELLATION_SIGNAL = 32
};

/*
 * glibc's handler unwinds from the context that it is given, and since 2.41 acts only if that is at
 * its own `syscall` instruction. So it is shown the context that it would have had untraced.
 */
void cancellation_deliver(void *handler, siginfo_t *info, ucontext_t *context,
                          const struct open_call *call);
