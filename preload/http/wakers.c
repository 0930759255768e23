/*
 * fsspec and Zarr hand their requests to an event loop in another thread, whose own stack says
 * nothing of why. The handing over is seen, since it wakes the loop with a byte on a socket pair.
 */
#include "preload/buffers/stand_ins.h"
#include "preload/http/connection.h"

enum {
    KNOWN_THREADS = 1024
};

static struct known_thread {
    uint32_t tid, creator;
    uint32_t waker_stack;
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
    return known(thread->tid)->waker_stack ?: stream ? stacks_of_load(stream, caller) : 0;
}

/* The main thread works for no other. A loop's own helpers, such as a resolver, only report back.
 */
static bool hands_over(uint32_t waker, uint32_t sleeper)
{
    return waker && waker != sleeper && sleeper != main_process.pid &&
           (!sleeper || known(waker)->creator != sleeper);
}

void wakers_waking(struct thread *thread, struct connection *channel, struct frame_state caller)
{
    if (!hands_over(thread->tid, channel->sleeper))
        return;
    channel->waker = thread->tid;
    channel->waker_stack = wakers_stack(thread, caller);
    if (channel->sleeper) /* it may be awake, and get to the work before the byte */
        known(channel->sleeper)->waker_stack = channel->waker_stack;
}

void wakers_woken(const struct thread *thread, struct connection *channel)
{
    if (channel->sleeper != thread->tid && hands_over(channel->waker, thread->tid))
        known(thread->tid)->waker_stack = channel->waker_stack;
    channel->sleeper = thread->tid;
}
