/* What the load tracer asks of the shim; see tracer/loads/host.h. */
#include "preload/host.h"

#include "arch/machine.h"
#include "common/raw_memory.h"
#include "preload/accounting.h"
#include "preload/session.h"
#include "preload/stacks.h"
#include "tracer/loads/guard_calls.h"
#include "tracer/loads/guards/probe.h"

#include <linux/close_range.h>
#include <sched.h>
#include <string.h>
#include <sys/uio.h>

static enum vector_saving vector_saving;

void host_start(void)
{
    vector_saving = vector_saving_here();
}

struct trace_stream *host_stream(void)
{
    struct thread *thread = thread_current();
    if (!thread ||
        (session.deadline_ns != UINT64_MAX && thread_time_ns(thread) >= session.deadline_ns))
        return NULL;
    return thread_stream(thread);
}

uint64_t host_time_ns(void)
{
    struct thread *thread = thread_current();
    return thread ? thread_time_ns(thread) : clock_monotonic_ns();
}

bool host_load_has_one_stack(struct frame_state state)
{
    return stacks_load_has_one_stack(state);
}

uint32_t host_stack_of_load(struct frame_state state)
{
    struct trace_stream *stream = host_stream();
    return stream ? stacks_of_load(stream, state) : 0;
}

static void switch_stacks(struct thread *thread, void (*work)(void *), void *argument,
                          enum vector_saving how)
{
    thread->on_work_stack = true;
    call_on_stack(work, argument, thread_work_stack_top(thread), how);
    thread->on_work_stack = false;
}

void host_on_work_stack_from_handler(struct thread *thread, void (*work)(void *), void *argument)
{
    if (thread->on_work_stack)
        work(argument);
    else
        switch_stacks(thread, work, argument, SAVE_NOTHING);
}

void host_on_work_stack(void (*work)(void *), void *argument)
{
    struct thread *thread = thread_current();
    if (!thread || thread->on_work_stack) {
        work(argument);
    } else if (signals_on_alternate_stack(&thread->signals)) {
        /* Once off it, the kernel would take it for free and put a new frame over the live ones. */
        signal_mask mask = signals_set_kernel_mask(ALL_SIGNALS);
        switch_stacks(thread, work, argument, vector_saving);
        signals_set_kernel_mask(mask);
    } else {
        switch_stacks(thread, work, argument, vector_saving);
    }
}

/* The new thread borrows this stack and this thread's storage while it waits, as in vfork. */
__attribute__((noinline)) static void work_in_new_thread(void (*work)(void *), void *argument,
                                                         volatile bool *done)
{
    if (raw_syscall(SYS_clone,
                    CLONE_VM | CLONE_VFORK | CLONE_THREAD | CLONE_SIGHAND | CLONE_FILES) != 0)
        return;
    *done = raw_syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0;
    if (*done)
        work(argument);
    raw_syscall(SYS_exit, 0);
}

bool host_with_own_descriptors(void (*work)(void *), void *argument)
{
    volatile bool done = false;
    signal_mask mask = signals_set_kernel_mask(ALL_SIGNALS);
    work_in_new_thread(work, argument, &done);
    signals_set_kernel_mask(mask);
    return done;
}

void host_with_unseen_descriptors(void (*work)(void *), void *argument)
{
    if (!threads_are_several() || !host_with_own_descriptors(work, argument))
        work(argument);
}

/* Another thread could unmap the memory in between, so this is only the second choice. */
static bool probe_and_copy(void *ours, uintptr_t theirs, size_t size, bool inwards)
{
    for (uintptr_t at = theirs; at < theirs + size; at = page_up(at + 1))
        if (!(inwards ? probe_readable(at) : probe_writable(at)))
            return false;
    memcpy(inwards ? ours : (void *)theirs, inwards ? (void *)theirs : ours, size);
    return true;
}

/* On the work stack a fault may be blocked, and so fatal: there the kernel does the copying. */
static bool copy_real(void *ours, uintptr_t theirs, size_t size, bool inwards)
{
    const struct thread *thread = thread_current();
    if (thread && !thread->on_work_stack)
        return inwards ? copy_or_fail(ours, (void *)theirs, size)
                       : copy_or_fail((void *)theirs, ours, size);
    struct iovec local = {ours, size}, remote = {(void *)theirs, size};
    long copied =
        raw_syscall(inwards ? SYS_process_vm_readv : SYS_process_vm_writev,
                    thread ? thread->tid : raw_syscall(SYS_gettid), &local, 1, &remote, 1, 0);
    bool forbidden = copied == -EPERM || copied == -ENOSYS; /* as in some containers */
    return forbidden ? probe_and_copy(ours, theirs, size, inwards) : copied == (long)size;
}

static bool copy(char *ours, uintptr_t theirs, size_t size, bool inwards)
{
    while (size) {
        size_t part = size;
        uintptr_t real = guards_in_use ? guards_real_address(theirs, &part) : theirs;
        if (!copy_real(ours, real, part, inwards))
            return false;
        ours += part;
        theirs += part;
        size -= part;
    }
    return true;
}

long host_read(int fd, void *buffer, size_t size)
{
    return accounting_own_read(fd, buffer, size);
}

bool host_copy_in(void *to, uintptr_t from, size_t size)
{
    return copy(to, from, size, true);
}

bool host_copy_out(uintptr_t to, const void *from, size_t size)
{
    return copy((char *)from, to, size, false);
}

bool host_copy_string_in(char *to, uintptr_t from, size_t capacity)
{
    enum {
        PIECE = 64
    }; /* aligned, so that none reaches into a page that the string does not */
    for (size_t length = 0; length < capacity;) {
        size_t part = PIECE - (from + length) % PIECE;
        if (part > capacity - length)
            part = capacity - length;
        if (!host_copy_in(to + length, from + length, part))
            return false;
        for (; part; part--)
            if (!to[length++])
                return true;
    }
    to[capacity - 1] = '\0';
    return true;
}
