/* The shim's state for each thread. None of it is on the program's heap. */
#pragma once

#include "arch/hooks.h"
#include "common/clock.h"
#include "common/writer/disk_waits.h"
#include "common/writer/lookups.h"
#include "preload/signal_state.h"
#include "tracer/loads/host.h"

/* What a process has of its own even while it borrows its parent's memory, as after vfork. */
struct process_view {
    uint32_t pid;
    uint32_t phase;
    struct lock phase_lock;
    char phase_name[PATH_MAX];
};

extern struct process_view main_process;

enum clone_kind {
    CLONE_KIND_NONE,
    CLONE_KIND_FORK,
    CLONE_KIND_VFORK,
    CLONE_KIND_SHARING
};

struct thread {
    struct trace_stream stream;
    struct fast_clock clock;
    struct process_view *process;
    struct signal_hold *hold;
    struct load_thread *loads;
    uint32_t tid;
    /* Shares memory and thread-local storage with another task, but perhaps not its descriptors. */
    bool is_guest;
    bool stands_aside; /* a guest that makes its system calls itself */
    bool on_work_stack;
    uint64_t waits;         /* calls in which another process may have had its turn */
    uint64_t bytes_counted; /* what this thread's hooked calls have added to rchar, at the most */
    uint32_t untold_cost_ns;
    int64_t kernel_lead; /* what was in rchar before that count began */

    struct disk_waits disk;
    uint64_t waits_at_load; /* `waits` as of the last look for faults */

    struct thread *next; /* among all threads */
    struct thread *next_guest;
    bool in_use;

    struct {
        enum clone_kind kind;
        uintptr_t site;
        bool clears_handlers;
        struct thread *guest;
        signal_mask mask;
    } cloning;
    struct {
        int fd;
        const void *header;
    } loading;
    struct {
        void *memory;
        size_t size;
    } exec_environment;
    struct {
        uint64_t identity;
        uint32_t id;
        bool is_runtime;
    } last_uncached_file;

    struct signal_state signals;
    char path[PATH_MAX]; /* scratch */
    struct lookup_names names;

    /* For guests only. */
    struct signal_hold own_hold;
    struct process_view own_process;
    struct signal_actions own_actions;
};

extern __thread struct thread *thread_self;
extern __thread struct thread *thread_guests;
/* A vfork child, while it is the only task that can run with this storage. It saves a gettid. */
extern __thread struct thread *thread_sole_guest;

/* NULL only if there is no memory for it. */
struct thread *thread_find_or_create(void);

static inline struct thread *thread_current(void)
{
    return __builtin_expect(thread_self && !thread_guests, 1) ? thread_self
                                                              : thread_find_or_create();
}

static inline uint64_t thread_time_ns(struct thread *thread)
{
    return fast_clock_ns(&thread->clock);
}

/* Gives the state to the next new thread, which goes on in the same segment of the trace. */
void thread_retire(struct thread *thread);

/* State for a task that the current one is about to clone; the task claims it by its tid. */
struct thread *thread_add_guest(const struct thread *host);
struct thread *thread_claim_guest(uint32_t tid);
void thread_remove_guest(struct thread *guest);

void threads_note_start(void);
bool threads_are_several(void);
uint64_t threads_bytes_counted(void);

/* Waits, though not for ever, until every other thread has been outside the shim for a moment. */
void threads_wait_for_others(const struct thread *self);

void threads_before_fork(void);
void threads_after_fork(struct thread *survivor_in_child);

/* A private stack for the shim, and one to lend where the program's alternate stack is
 * too small. */
enum {
    WORK_STACK_SIZE = 256 << 10,
    SPARE_SIGNAL_STACK_SIZE = 64 << 10
};

static inline void *thread_work_stack_top(struct thread *thread)
{
    return thread;
}

static inline void *thread_spare_signal_stack(struct thread *thread)
{
    return (char *)thread - WORK_STACK_SIZE - SPARE_SIGNAL_STACK_SIZE;
}
