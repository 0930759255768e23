/* The calls that open, close and read files. */
#pragma once

#include "common/queues.h"
#include "preload/files/descriptors.h"
#include "preload/shim.h"

/* descriptor_calls.c: the calls that open, close, duplicate and pass descriptors. */
long descriptor_open(struct call *call);
long descriptor_open_pair(struct call *call);
long descriptor_receive(struct call *call);
long descriptor_send(struct call *call);
long descriptor_close(struct call *call);
long descriptor_close_range(struct call *call);
long descriptor_duplicate(struct call *call);
long descriptor_control(struct call *call);
long descriptor_unshare(struct call *call);

/* lookup_calls.c: each performs a call, and records it if it is a lookup or a prefetch. */
long lookups_perform(struct call *call);
long lookups_list(struct call *call);
long lookups_prefetch(struct call *call, long (*perform)(struct call *));

/* reads.c: the calls that read files. */
long reads_call(struct call *call);

/* Adds the time, the stack and the call's timing. */
void call_record_read(struct call *call, struct trace_read read);

/*
 * offsets.c. Where a read from the open file's own offset began. The kernel is asked, with one
 * lseek after the read. That is exact unless another process that shares the open file moves the
 * offset in between, so for a shared one the answer is checked against where the offset was before.
 * A private one's offset is worked out, and the kernel is asked only now and then.
 * Performs the call, and fills in the read's offset and whether that is estimated.
 */
long offsets_read(struct call *call, int fd, struct opening *opening, struct trace_read *read);

/* The same after a read of `read->length` that began while the locked opening was trusted. */
void offsets_after_trusted_read(struct thread *thread, int fd, struct opening *opening,
                                struct trace_read *read);

/* Performs a call of the role SYSCALL_MOVE. */
long offsets_move(struct call *call);

void offsets_before_fork(void);

/* A call that may wait for long, and so holds no lock, is about to move this offset. */
void offsets_moving_unlocked(struct opening *opening);

/* queue_calls.c: connects common/queues.h to this process. */
long queue_call(struct call *call);
void queue_flush(struct call *call);
extern struct queues own_queues;
