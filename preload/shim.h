/* What the files of the shim share. */
#pragma once

#include "common/seccomp.h"
#include "common/syscalls.h"
#include "preload/waits.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/loads.h"
#include "tracer/unwind/call_tree.h"

/* NULL unless the program has ThreadSanitizer. */
void __tsan_init(void) __attribute__((weak, visibility("default")));

/* What this process is recording, and where to. */
struct session {
    bool recording;
    enum trace_load_mode load_mode;
    bool whole_stacks;
    bool under_valgrind;
    bool records_http;
    uint64_t server_port;      /* of --serve, or 0 */
    const char *server_claims; /* within `server` */
    char server[PATH_MAX];     /* as ENV_SERVER has it */
    uint64_t buffer_threshold, origin;
    uint64_t deadline_ns;  /* UINT64_MAX for none */
    uint64_t sandbox_bars; /* the part of barred_uses that lasts over an exec */
    int32_t rank;
    struct trace_writer writer;
    char folder[PATH_MAX];
    char library[PATH_MAX]; /* the shim's own path */
};

extern struct session session;

/* Takes the shim's variables out of the environment. False if there is nothing to record into. */
bool session_start(char **environment);

/* Gives a forked child a file of its own, or says in the parent's that it could not. */
void session_continue_in_child(uint32_t parent_pid);

#define BARRED_BY_SECCOMP                                                                          \
    " ran untraced, because a seccomp filter forbids system calls that tracing needs; record "     \
    "with --engine ptrace"

void session_note_gap(struct thread *thread, enum trace_gap gap, const char *detail);
uint8_t *session_note_end(struct thread *thread, enum trace_ending ending, int32_t value);

/* Ends the recording if its time is up. Not while the load tracer is at work. */
void session_check_deadline(struct thread *thread);

static inline bool session_records_requests(void)
{
    return session.records_http || session.server_port;
}

static inline bool session_is_emulated(void)
{
    return session.under_valgrind || session.writer.maps_by_path;
}

static inline struct trace_stream *thread_stream(struct thread *thread)
{
    if (!session.recording)
        return NULL;
    const struct process_view *process = thread->process;
    trace_stream_set_context(&thread->stream, process->pid, thread->tid,
                             __atomic_load_n(&process->phase, __ATOMIC_ACQUIRE));
    return &thread->stream;
}

/* What the shim adds to a system call, which is too little to time. */
enum {
    QUICK_CALL_NS = 35,
    USUAL_CALL_NS = 80,
    COST_WORTH_TELLING_NS = 1000000,
};

static inline void thread_note_cost(struct thread *thread, uint32_t cost_ns)
{
    if (__builtin_expect((thread->untold_cost_ns += cost_ns) < COST_WORTH_TELLING_NS, 1))
        return;
    meter_spend(thread->untold_cost_ns);
    thread->untold_cost_ns = 0;
}

/* Debuggers and emulators, which take the faults and traps that guards and some hooks rely on. */

/* False if there is one: guarding has then stopped for good. */
bool supervisor_check(void);

/* Call before guarding anything. */
void supervisor_before_guarding(struct thread *thread);

/*
 * Call before anything that needs every system call hooked: a guard, a thread, a socket, a sandbox
 * or an offset that is shared. False if some stay unhooked.
 */
bool host_hook_every_call(struct thread *thread);
extern bool host_has_calls_to_hook;

bool modules_is_loader(uintptr_t instruction);

void host_start(void);

/* For a signal handler, whose frame already holds the vector registers. */
void host_on_work_stack_from_handler(struct thread *thread, void (*work)(void *), void *argument);

/* Runs work on a thread that has an empty table of descriptors. False if there can be none. */
bool host_with_own_descriptors(void (*work)(void *), void *argument);

/* Runs work that opens a file where no other thread can find a descriptor's number taken. */
void host_with_unseen_descriptors(void (*work)(void *), void *argument);

/* own_maps.c, for struct guard_host. */
bool own_maps_find(uintptr_t address, struct kernel_mapping *mapping);

/* One hooked system call, on its way through the shim. */
struct call {
    struct program_call program; /* its arguments may be changed; the frame's are the originals */
    struct hook_frame *frame;
    struct thread *thread;
    const struct syscall_info *info;
    struct open_call open;
    bool keeps_holding; /* it cannot wait for long, so signals stay held and locks may be too */
    bool runtime_file;
    bool is_timed;
    struct trace_timing timing;
    struct ring_patches *ring_patches; /* for the role SYSCALL_QUEUE */
};

/* The hooks of struct program_call. */
long call_perform_as_given(const struct program_call *program, const long arguments[6]);
uint32_t call_stack(const struct program_call *program);

static inline long call_perform(struct call *call)
{
    if (!guards_in_use || barred_uses & USE_LOADS)
        return call_perform_as_given(&call->program, call->program.arguments);
    loads_thread_rests(call->thread->loads);
    return guards_perform(&call->program);
}

/* The shim's variables are kept out of the program's sight, and put back for each exec. */

/* Edits the environment in place. */
void environment_hide_shim(char **environment);

enum environment_outcome {
    ENVIRONMENT_READY,
    ENVIRONMENT_UNREADABLE,
    ENVIRONMENT_HAS_OWN_TRACE,
    ENVIRONMENT_NO_MEMORY,
};

/* `start` is a name and its "=". */
bool environment_has(uintptr_t given, const char *start);

/* Builds `given` plus the shim's variables in thread->exec_environment. */
enum environment_outcome environment_for_exec(struct thread *thread, uintptr_t given);

/*
 * Finds reads that escaped the hooks, by comparing what the kernel says this process has read
 * (rchar in /proc/self/io) with what hooked calls returned.
 */
void accounting_start(struct thread *thread);
void accounting_in_child(void);

/* Writes a note if the kernel has counted more. */
void accounting_check(struct thread *thread);

/* A read by the shim itself. */
void accounting_own_read(size_t bytes);

/* A read is counted in full before it is made, so that a check never finds the kernel ahead. */
static inline uint64_t accounting_expect(struct thread *thread, const struct syscall_info *info,
                                         const long arguments[6])
{
    if (info->call == TRACE_CALL_SPLICE) /* the kernel leaves it out */
        return 0;
    uint64_t most =
        info->size_arg ? MIN((uint64_t)arguments[info->size_arg], INT32_MAX) : INT32_MAX;
    thread->bytes_counted += most;
    return most;
}

static inline void accounting_settle(struct thread *thread, uint64_t most, long result)
{
    if (most)
        thread->bytes_counted -= most - (result > 0 ? result : 0);
}

/* Which code made a read or a load, as the id of a stack note that is written once. */
extern struct call_tree own_tree;

/* Called once from the shim's constructor, before any code is patched. */
void stacks_start(bool whole_stacks);

/* These keep the vector registers and need little stack. Call them with signals held. A read of a
 * runtime file is taken to be no library's call. */
uint32_t stacks_of_call(struct trace_stream *stream, const struct hook_frame *frame,
                        bool runtime_file);
uint32_t stacks_of_request(struct trace_stream *stream, struct frame_state state);
uint32_t stacks_of_load(struct trace_stream *stream, struct frame_state state);

/* Makes a signal wait while the shim is at work, and lets it in when the program could have it. */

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
