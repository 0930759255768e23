/*
 * Where a read from the open file's own offset began. The kernel is asked, with one lseek after the
 * read. That is exact unless another process that shares the open file moves the offset in between,
 * so for a shared one the answer is checked against where the offset was before.
 */
#pragma once

#include "preload/call.h"
#include "preload/files/descriptors.h"

/* Performs the call, and fills in the read's offset and whether that is estimated. */
long offsets_read(struct call *call, int fd, struct opening *opening, struct trace_read *read);

/* Performs a call of the role SYSCALL_MOVE. */
long offsets_move(struct call *call);

/* A call that may wait for long, and so holds no lock, is about to move this offset. */
void offsets_moving_unlocked(struct opening *opening);
