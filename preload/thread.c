#include "preload/thread.h"

#include "common/raw_memory.h"
#include "preload/shim.h"

struct process_view main_process;
__thread struct thread *thread_self;
__thread struct thread *thread_guests;
__thread struct thread *thread_sole_guest;

static struct lock threads_lock;
static struct thread *all_threads;
static uint64_t retired_bytes_counted;

static struct thread *allocate(void)
{
    const int STACKS = SPARE_SIGNAL_STACK_SIZE + WORK_STACK_SIZE;
    /* valgrind takes a smaller move of the stack pointer for a frame, and poisons that. */
    size_t margin = session.under_valgrind ? 2 << 20 : 0;
    char *memory = raw_allocate(margin + STACKS + sizeof(struct thread) + margin);
    if (!memory)
        return NULL;
    struct thread *thread = (struct thread *)(memory + margin + STACKS);
    thread->stream.writer = &session.writer;
    thread->next = all_threads;
    all_threads = thread;
    return thread;
}

static struct thread *take_unused(void)
{
    LOCKED(&threads_lock);
    struct thread *thread = all_threads;
    while (thread && thread->in_use)
        thread = thread->next;
    if (thread || (thread = allocate())) {
        thread->in_use = true;
        thread->process = &main_process;
        thread->hold = &host_signal_hold;
        thread->is_guest = thread->stands_aside = thread->on_work_stack = false;
        thread->waits++;
        loads_thread_reset(thread->loads);
        thread->kernel_lead = 0;
        memset(&thread->disk, 0, sizeof thread->disk);
        thread->last_uncached_file.id = 0;
        thread->signals = (struct signal_state){.actions = &main_actions};
    }
    return thread;
}

static struct thread *find_guest(uint32_t tid)
{
    struct thread *guest = thread_guests;
    while (guest && guest->tid != tid)
        guest = guest->next_guest;
    return guest;
}

/* The parent may have put the tid in first. */
struct thread *thread_claim_guest(uint32_t tid)
{
    if (find_guest(tid))
        return find_guest(tid);
    for (struct thread *guest = thread_guests; guest; guest = guest->next_guest) {
        uint32_t found = 0;
        if (__atomic_compare_exchange_n(&guest->tid, &found, tid, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE) ||
            found == tid)
            return guest;
    }
    return NULL;
}

struct thread *thread_find_or_create(void)
{
    if (thread_sole_guest)
        return thread_sole_guest;
    uint32_t tid = raw_syscall(SYS_gettid);
    struct thread *guest = find_guest(tid);
    if (guest || thread_self)
        return guest ? guest : thread_self;

    /* A handler would come here too, and wait for the lock forever. */
    signal_mask mask = signals_set_kernel_mask(ALL_SIGNALS);
    if (!thread_self && (thread_self = take_unused()))
        thread_self->tid = tid;
    signals_set_kernel_mask(mask);
    if (!thread_self)
        trace_writer_flag_gap(&session.writer, TRACE_GAP_NO_SPACE);
    return thread_self;
}

void thread_retire(struct thread *thread)
{
    if (thread == thread_self)
        thread_self = NULL;
    LOCKED(&threads_lock);
    retired_bytes_counted += thread->bytes_counted;
    thread->bytes_counted = 0;
    thread->in_use = false;
}

struct thread *thread_add_guest(const struct thread *host)
{
    struct thread *guest = take_unused();
    if (!guest)
        return NULL;
    guest->is_guest = true;
    guest->tid = 0;
    guest->process = host->process;
    guest->signals.actions = host->signals.actions;
    guest->signals.blocked = host->signals.blocked;
    guest->next_guest = thread_guests;
    __atomic_store_n(&thread_guests, guest, __ATOMIC_RELEASE);
    return guest;
}

void thread_remove_guest(struct thread *guest)
{
    lock_acquire(&threads_lock);
    struct thread **link = &thread_guests;
    while (*link && *link != guest)
        link = &(*link)->next_guest;
    if (*link)
        *link = guest->next_guest;
    lock_release(&threads_lock);
    if (guest->exec_environment.memory)
        raw_free(guest->exec_environment.memory, guest->exec_environment.size);
    guest->exec_environment.memory = NULL;
    thread_retire(guest);
}

/* A thread that has made no hooked call yet is not in the list. */
static bool has_started_thread;

void threads_note_start(void)
{
    __atomic_store_n(&has_started_thread, true, __ATOMIC_RELAXED);
}

bool threads_are_several(void)
{
    return __atomic_load_n(&has_started_thread, __ATOMIC_RELAXED);
}

uint64_t threads_bytes_counted(void)
{
    LOCKED(&threads_lock);
    uint64_t bytes = retired_bytes_counted;
    for (const struct thread *thread = all_threads; thread; thread = thread->next)
        bytes += __atomic_load_n(&thread->bytes_counted, __ATOMIC_RELAXED);
    return bytes;
}

void threads_wait_for_others(const struct thread *self)
{
    const uint64_t deadline_ns = clock_monotonic_ns() + 1000 * 1000 * 1000;
    for (const struct thread *thread = all_threads; thread;) {
        lock_acquire(&threads_lock); /* its hold goes with its storage */
        bool is_inside = thread->in_use && thread->hold != self->hold && thread->hold->depth;
        lock_release(&threads_lock);
        if (is_inside && clock_monotonic_ns() < deadline_ns)
            raw_syscall(SYS_sched_yield);
        else
            thread = thread->next;
    }
}

void threads_before_fork(void)
{
    lock_acquire(&threads_lock);
}

/* The other threads stopped at any point, so the child leaves their state alone for good. */
void threads_after_fork(struct thread *survivor_in_child)
{
    struct thread *survivor = survivor_in_child;
    if (survivor) {
        trace_stream_close(&survivor->stream);
        loads_thread_reset(survivor->loads);
        survivor->next = NULL;
        survivor->tid = raw_syscall(SYS_gettid);
        survivor->bytes_counted = retired_bytes_counted = 0;
        survivor->kernel_lead = 0;
        memset(&survivor->disk, 0, sizeof survivor->disk);
        if (survivor->process != &main_process)
            main_process = *survivor->process;
        if (survivor->signals.actions != &main_actions)
            main_actions = *survivor->signals.actions;
        survivor->process = &main_process;
        survivor->signals.actions = &main_actions;
        survivor->hold = &host_signal_hold;
        *survivor->hold = (struct signal_hold){0};
        all_threads = thread_self = survivor;
        thread_guests = NULL;
    }
    lock_release(&threads_lock);
}
