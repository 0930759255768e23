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

/* Whether the current call may forbid one that the runtime makes. */
bool confinement_bars_runtime(const struct task *task);

/* descriptors.c: calls that close, duplicate or unshare descriptors. */
void descriptors_enter(struct task *task);

/* lookups.c: each sets what happens at the call's exit, if it is a lookup or a prefetch. */
void lookups_enter(struct task *task);
void lookups_enter_prefetch(struct task *task);

/* mapping.c: mmap, which may bring data to guard, code, or an io_uring's rings. */
void mapping_enter(struct task *task);

/* It runs the program in its own process, and takes the program's faults for itself. */
bool mapping_runs_valgrind(const struct task *task);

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

struct position_user {
    struct task *task;
    int fd;
    struct opening *opening;
};

bool positions_may_share(struct position_user one, struct position_user other);

/* Whether a call that may share this position is running or waiting. */
bool positions_are_wanted(struct position_user user);

/* Lets each waiting call run whose turn has come. */
void positions_wake(void);

/* leases.c: positions that threads use from the runtime */
bool leases_grant(struct task *task, int fd, struct opening *opening);

/* False while another task is still using the position. positions_wake is then called later. */
bool leases_recall(struct position_user wanter);
void leases_end(struct task *task, unsigned first, unsigned last);

/* The task has left the runtime. */
void leases_review(struct task *task);
