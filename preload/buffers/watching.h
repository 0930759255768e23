/* Starts the watching of buffers: for --buffers, and for readscope_watch. */
#pragma once

#include "preload/call.h"

/* This read, which is large enough, has filled the program's memory from descriptor `fd`. */
void watching_after_read(const struct call *call, int fd, const struct trace_read *read);

/* `request` is what follows TRACE_WATCH_MARKER in a path: ADDRESS/LENGTH/OFFSET/PATH. */
void watching_requested(struct thread *thread, uintptr_t request);

/* Around a call that fills [start, end) from one place in a file, partly by copying: what the
 * thread's reads filled meanwhile is widened to all of it. */
void watching_forget_fills(void);
void watching_widen_fills(uintptr_t start, uintptr_t end);
