/* The traced threads and processes, and what the tracer keeps for each. */
#pragma once

#include "common/syscalls.h"
#include "tracer/ptrace/process/space.h"
#include "tracer/unwind/python.h"

/* The monotonic clock. Unlike the shim, the tracer can use libc's, which makes no system call. */
uint64_t now_ns(void);

struct process {
    pid_t pid;
    char *phase_name; /* NULL for the default */
    uint32_t phase;
    const char *refusal; /* why it may not be made to make calls, if so */
    bool bars_runtime;

    /* The program's, from signal 1, while the space has a workspace; and those the kernel lacks. */
    struct kernel_action actions[LAST_SIGNAL];
    uint64_t replaced_actions;
};

/* A system call, from its entry to its exit. */
struct call {
    long number; /* the native one, whichever way it was made; -1 if it means nothing here */
    long arguments[6];
    bool is_32_bit;
    void (*on_exit)(struct task *task, long result);

    struct opening *opening;
    uint64_t offset;
    bool uses_position; /* of the open file, which others may share */
    bool contended;
    struct kernel_action action;
    bool is_guarded; /* the guard engine has seen its entry */
};

static inline int call_descriptor(const struct call *call)
{
    return call->arguments[syscall_lookup(call->number)->fd_arg];
}

/* See tripwire.c. */
struct tripwire {
    int ends[2];
    bool is_laid, is_armed;
    bool skips_calls;     /* in this run of the thread */
    bool is_leaving_call; /* that was skipped, and has an exit all the same */
};

struct task {
    pid_t tid;
    struct process *process;
    struct space *space;
    GHashTable *files;           /* of struct opening, by descriptor */
    struct trace_stream *stream; /* taken from the space on first use */

    struct stop_registers registers; /* as of this stop; a change is stored before it runs */
    struct stop_registers kernels_registers;
    bool at_call_entry;
    bool at_call_event; /* of fork or exec, in a call whose entry may not have stopped */
    bool in_call;       /* its next system-call stop is an exit */
    bool lost;          /* it died, or was replaced by an exec, while the tracer was driving it */
    bool exiting;
    bool is_vfork_child;
    bool interrupted; /* by the tracer, which must not make a call fail */

    bool must_trap;  /* it was run from a stop that it has to be put back in */
    bool parked;     /* stopped outside any call, until its whole space is */
    bool waits_turn; /* held at a call's entry */
    struct call call;

    uint64_t wait_restarted_ns;
    struct {
        uint64_t called_ns, bytes;
    } disk; /* see waits.c */

    /* While the space has a workspace */
    uint64_t signal_mask;                /* the program's, as of its last stop */
    bool hides_mask;                     /* from the kernel, where it blocks what we need */
    bool keeps_mask;                     /* since one of those signals is pending */
    uint64_t reset_actions;              /* by the kernel, and to be put back */
    struct kernel_action entered_action; /* of the signal that it is being given */

    /* For the lifeline */
    pid_t own_tid; /* as it knows itself, once it is tied */
    bool dispatches, is_diverted, is_in_stub;
    struct stop_registers diverted; /* just before the call that it is on its way to */
    uintptr_t call_return;
    struct tripwire wire;

    GList link;     /* in its space's tasks */
    unsigned place; /* the lowest number that no other task of the space has */
    bool is_forked; /* and yet to stop for the first time */
    struct guard_thread guard;
    struct python_thread python;
    struct program_call program_call;
    struct guarded_call guarded_call;
    struct task_loads *loads;
    struct berth *berth; /* in the runtime, or NULL */
};

#define FOR_EACH_TASK(each, space)                                                                 \
    for (struct task * (each) = g_queue_peek_head(&(space)->tasks); each;                          \
         (each) = (each)->link.next ? (each)->link.next->data : NULL)

/* These take over the references that they are given. */
struct task *task_new(pid_t tid, struct process *process, struct space *space, GHashTable *files);
void task_free(struct task *task);

struct task *task_find(pid_t tid);
guint task_count(void);

/* A new list of every task. */
GList *task_list(void);

/* The task's stream, in its process's phase; NULL if its space has no trace file. */
struct trace_stream *task_stream(struct task *task);

/* Notes each gap once in a trace file. */
void task_admit_gap(struct task *task, enum trace_gap gap, const char *detail);

/* A child has its parent's phase and signal actions. `parent` may be NULL. */
struct process *process_new(pid_t pid, const struct process *parent);

/*
 * open_files.c: what each descriptor of a task holds. An entry is made on first use and dropped
 * when the descriptor is closed, so it does not matter how the descriptor came.
 */

/* One opening of a file, shared by duplicates. A GRcBox. */
struct opening {
    struct stat status;
    char *path; /* NULL unless its reads are recorded */
    bool is_runtime;
    bool is_examined, is_network; /* of a socket */
    uint32_t id;
    uint64_t id_space; /* the serial of the space whose trace file defines `id` */
};

GHashTable *open_files_new(void);

/* NULL unless the descriptor holds a file whose reads are recorded. Not a new reference. */
struct opening *open_files_find(struct task *task, int fd);
struct opening *open_files_find_any(struct task *task, int fd); /* NULL if it is not open */

void open_files_forget(GHashTable *files, unsigned first, unsigned last);
void open_files_duplicate(struct task *task, int from, int to);

/* Drops the entry if the descriptor no longer holds that file. */
void open_files_check(struct task *task, int fd);

bool descriptor_status(pid_t tid, int fd, struct stat *status);

/* Its position, and O_RDONLY, O_WRONLY or O_RDWR. Either pointer may be NULL. */
bool descriptor_state(pid_t tid, int fd, uint64_t *position, int *access_mode);

struct opening *opening_new(const struct stat *status, const char *path);
void opening_release(struct opening *opening);

/* Its id in the task's trace file, which must be open. */
uint32_t opening_id(struct opening *opening, struct task *task);
