/* What the load tracer asks of the shim; see tracer/loads/host.h. */
#include "preload/shim.h"

#include "arch/machine.h"
#include "common/raw_memory.h"
#include "tracer/loads/guards/probe.h"

#include <linux/close_range.h>
#include <sched.h>

static enum vector_saving vector_saving;

static struct trace_stream *stream(void)
{
    struct thread *thread = thread_current();
    if (!thread ||
        (session.deadline_ns != UINT64_MAX && thread_time_ns(thread) >= session.deadline_ns))
        return NULL;
    return thread_stream(thread);
}

/* A thread may leave translated code only after recording has ended and the clock is forbidden. */
static uint64_t time_ns(void)
{
    struct thread *thread = thread_current();
    return thread && session.recording ? thread_time_ns(thread) : 0;
}

static uint32_t stack_of_load(struct frame_state state)
{
    struct trace_stream *open = stream();
    return open ? stacks_of_load(open, state) : 0;
}

static void mind_faults(void)
{
    if (stream())
        waits_for_faults(thread_current(), true);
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
    if (barred_uses & USE_OWN_THREAD || session_is_emulated())
        return false;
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

/* On the work stack a fault may be blocked, and so fatal: there the kernel does the copying. So it
 * does under valgrind, which would blame the program for bytes read past a string's end. */
static bool copy_real(void *ours, uintptr_t theirs, size_t size, bool inwards)
{
    const struct thread *thread = thread_current();
    if (thread && !thread->on_work_stack && !(inwards && session.under_valgrind))
        return inwards ? copy_or_fail(ours, (void *)theirs, size)
                       : copy_or_fail((void *)theirs, ours, size);
    if (barred_uses & USE_KERNEL_COPY)
        return probe_and_copy(ours, theirs, size, inwards);
    struct iovec local = {ours, size}, remote = {(void *)theirs, size};
    long copied =
        raw_syscall(inwards ? SYS_process_vm_readv : SYS_process_vm_writev,
                    thread ? thread->tid : raw_syscall(SYS_gettid), &local, 1, &remote, 1, 0);
    bool forbidden = copied == -EPERM || copied == -ENOSYS; /* as in some containers */
    return forbidden ? probe_and_copy(ours, theirs, size, inwards) : copied == (long)size;
}

static struct guard_thread *guard_thread(void)
{
    static __thread struct guard_thread own;
    return &own;
}

static uintptr_t robust_list(struct robust_list_head *head)
{
    static __thread const struct robust_list_head *own;
    size_t size;
    if (!own && !(barred_uses & USE_LOADS))
        raw_syscall(SYS_get_robust_list, 0, &own, &size);
    if (own)
        *head = *own;
    return (uintptr_t)own;
}

static bool is_own_process(long pid)
{
    return raw_syscall(SYS_tgkill, raw_syscall(SYS_getpid), pid, 0) == 0;
}

static bool is_read_only(int fd)
{
    return (raw_syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

void host_start(void)
{
    static const struct guard_host HOST = {
        .call = raw_syscall_with,
        .copy = copy_real,
        .allocate = raw_allocate,
        .release = raw_free,
        .thread = guard_thread,
        .robust_list = robust_list,
        .is_own_process = is_own_process,
        .is_read_only = is_read_only,
        .find_mapping = own_maps_find,
        .stream = stream,
        .time_ns = time_ns,
        .stack_of_load = stack_of_load,
        .mind_faults = mind_faults,
        .size_trusted_ns = 100 * 1000 * 1000,
    };
    guard_host = &HOST;
    raw_read_counter = accounting_own_read;
    vector_saving = vector_saving_here();
}
