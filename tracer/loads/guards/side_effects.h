/* What a finished system call means for guards besides its buffers. Both pass its result on. */
#pragma once

#include "tracer/loads/guard_calls.h"

/* Notices the calls after which a mapped file may be shorter. */
long sizes_follow(const struct program_call *call, long result);

/* A private futex goes by its address, and threads may be waiting there from before the guard. */
long futex_wake_earlier_waiters(const struct program_call *call, long result);
