/*
 * fsspec and Zarr hand their requests to an event loop in another thread, whose own stack says
 * nothing of why. The handing over is seen, since it wakes the loop with a byte on a socket pair.
 */
#include "preload/buffers/stand_ins.h"
#include "preload/http/connection.h"

enum {
    KNOWN_THREADS = 1024,
    LONGEST_WAIT_NS = 50 * 1000 * 1000,
};

/* Of a thread that has handed work over. */
enum progress {
    WAITING,
    ANSWERED,
    RESUMED,
    AWAITED
};

static struct known_thread {
    uint32_t tid, creator;
    uint32_t waker, waker_stack;
    int progress;
} threads[KNOWN_THREADS];

static struct known_thread *known(uint32_t tid)
{
    struct known_thread *thread = &threads[tid % KNOWN_THREADS];
    if (thread->tid != tid)
        *thread = (struct known_thread){.tid = tid};
    return thread;
}

void wakers_thread_started(uint32_t creator, uint32_t tid)
{
    SIGNALS_HELD;
    LOCKED(&http_lock);
    *known(tid) = (struct known_thread){.tid = tid, .creator = creator};
}

uint32_t wakers_stack(struct thread *thread, struct frame_state caller)
{
    struct trace_stream *stream = thread_stream(thread);
    return known(thread->tid)->waker_stack ?: stream ? stacks_of_request(stream, caller) : 0;
}

/* The main thread works for no other. A loop's own helpers, such as a resolver, only report back.
 */
static bool hands_over(uint32_t waker, uint32_t sleeper)
{
    return waker && waker != sleeper && sleeper != main_process.pid &&
           (!sleeper || known(waker)->creator != sleeper);
}

static void hand_over(const struct connection *channel, uint32_t sleeper)
{
    known(sleeper)->waker = channel->waker;
    known(sleeper)->waker_stack = channel->waker_stack;
}

void wakers_waking(struct thread *thread, struct connection *channel, struct frame_state caller)
{
    if (!hands_over(thread->tid, channel->sleeper))
        return;
    channel->waker = thread->tid;
    channel->waker_stack = wakers_stack(thread, caller);
    if (channel->sleeper)
        hand_over(channel, channel->sleeper);
    int *progress = &known(thread->tid)->progress;
    if (__atomic_exchange_n(progress, WAITING, __ATOMIC_ACQ_REL) == AWAITED)
        raw_syscall(SYS_futex, progress, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void wakers_woken(const struct thread *thread, struct connection *channel)
{
    if (channel->sleeper != thread->tid && hands_over(channel->waker, thread->tid))
        hand_over(channel, thread->tid);
    channel->sleeper = thread->tid;
}

static bool advance(uint32_t tid, int from, enum progress to)
{
    struct known_thread *thread = &threads[tid % KNOWN_THREADS];
    return tid && thread->tid == tid &&
           __atomic_compare_exchange_n(&thread->progress, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

void wakers_answered(uint32_t tid)
{
    advance(known(tid)->waker, WAITING, ANSWERED);
}

void wakers_resumed(const struct thread *thread)
{
    advance(thread->tid, ANSWERED, RESUMED);
}

void wakers_await(const struct thread *thread)
{
    const struct known_thread *own = &threads[thread->tid % KNOWN_THREADS];
    uint32_t waker = own->tid == thread->tid ? own->waker : 0;
    if (advance(waker, RESUMED, AWAITED))
        raw_syscall(SYS_futex, &threads[waker % KNOWN_THREADS].progress, FUTEX_WAIT_PRIVATE,
                    AWAITED, &(struct timespec){.tv_nsec = LONGEST_WAIT_NS});
}
