/* Sends each system call to the code that knows it. */
#pragma once

#include "tracer/ptrace/loads/loads.h"

/* Fills in the number and the arguments of the call that the task is in. */
void calls_decode(const struct task *task, struct call *call);

/* Afterwards the task is at the call's entry, or past its exit if the tracer carried it out. */
void calls_enter(struct task *task);
void calls_exit(struct task *task);

/* The task will never reach the exit. */
void calls_abandon(struct task *task);

/* confinement.c: at a call of the role SYSCALL_CONFINE, and for each task on attaching. */
void confinement_enter(struct task *task);
void confinement_inspect(struct task *task);

/* descriptors.c: calls that close, duplicate or unshare descriptors. */
void descriptors_enter(struct task *task);

/* lookups.c: each sets what happens at the call's exit, if it is a lookup or a prefetch. */
void lookups_enter(struct task *task);
void lookups_enter_prefetch(struct task *task);

/* mapping.c: mmap, which may bring data to guard, code, or an io_uring's rings. */
void mapping_enter(struct task *task);

/* phases.c */
void phases_enter_marker(struct task *task);

/* Defines the process's phase: at a marker, or in a new trace file after its fork or exec. */
void phases_define(struct task *task, enum trace_marker marker);

/* queued.c: reads through kernel AIO and io_uring. */
void queued_enter(struct task *task);

/* The program is about to end: records the reads that are still under way. */
void queued_flush(struct task *task);

/* reads.c: records reads, with the offsets that the kernel used. */
void reads_enter(struct task *task);
void network_enter(struct task *task, int fd);
void reads_enter_seek(struct task *task);

/* Adds the time and the caller of the current system call, and writes the read. */
void reads_record(struct task *task, struct trace_read read, struct trace_timing timing,
                  bool runtime_file);

/* positions.c: sets the call's offset, now or after holding the task until its turn comes. */
void positions_join(struct task *task);
void positions_leave(struct task *task);

/* Whether the read surely began at the call's offset. */
bool positions_after(struct task *task, uint64_t length);

/* Some call other than a read may be moving a position, or closing a descriptor. */
void positions_forget(void);
