#include "preload/buffers/buffers.h"
#include "preload/files/file_calls.h"
#include "preload/http/http.h"
#include "preload/processes/processes.h"
#include "preload/signals/signals.h"

#include <linux/sched.h>

/* Set while that thread holds every lock for a fork. */
static struct thread *forking_thread;

static uint64_t flags_of(const struct call *call)
{
    uint64_t flags = 0;
    if (call->program.number == SYS_vfork)
        flags = CLONE_VM | CLONE_VFORK;
    else if (call->program.number == SYS_clone)
        flags = (uint32_t)call->program.arguments[0];
    else if (call->program.number == SYS_clone3)
        host_copy_in(&flags, call->program.arguments[0], sizeof flags);
    /* An emulator gives such a child a copy of the memory. */
    return session_is_emulated() && flags & CLONE_VFORK ? flags & ~(uint64_t)CLONE_VM : flags;
}

/* A program may take a thread's stack from memory that shares pages with a watched buffer. */
static void unguard_new_stack(const struct call *call)
{
    const long *arguments = call->program.arguments;
    struct {
        uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
    } given = {.stack = arguments[1] - 1, .tls = arguments[CLONE_TLS_ARGUMENT]};
    if (call->program.number == SYS_clone || host_copy_in(&given, arguments[0], sizeof given))
        guards_thread_starting(given.stack, given.tls);
}

/* In the order in which they nest elsewhere, so that the child finds nothing half changed. */
static void take_locks(struct thread *thread)
{
    connections_before_fork();
    lock_acquire(&own_queues.lock);
    offsets_before_fork();
    lock_acquire(&thread->process->phase_lock);
    lock_acquire(&code_map_lock);
    guards_lock();
    lock_acquire(&own_tree.lock);
    descriptors_before_fork();
    lock_acquire(&thread->signals.actions->lock);
    threads_before_fork();
    lock_acquire(&session.writer.growth_lock);
    forking_thread = thread;
}

static void become_child(struct thread *thread)
{
    uint32_t parent_pid = main_process.pid;
    main_process.pid = raw_syscall(SYS_getpid);
    thread->is_guest = false;
    thread->signals.stashed = 0;
    thread->signals.overtaken.si_signo = 0;
    accounting_in_child();
    imports_after_fork_in_child();
    session_continue_in_child(parent_pid);
}

static void release_locks(struct thread *thread, bool in_child)
{
    forking_thread = NULL;
    lock_release(&session.writer.growth_lock);
    threads_after_fork(in_child ? thread : NULL);
    if (in_child)
        become_child(thread);
    lock_release(&thread->signals.actions->lock);
    descriptors_after_fork(in_child);
    lock_release(&own_tree.lock);
    guards_after_fork(in_child);
    if (in_child)
        loads_in_child();
    lock_release(&code_map_lock);
    lock_release(&thread->process->phase_lock);
    queues_forked(&own_queues, in_child);
    lock_release(&own_queues.lock);
    connections_after_fork(in_child);
}

static void prepare_guest(struct thread *thread, struct thread *guest, uint64_t flags)
{
    guest->cloning.mask = thread->cloning.mask;
    guest->cloning.kind = CLONE_KIND_NONE;
    guest->cloning.clears_handlers = thread->cloning.clears_handlers;
    if (!(flags & CLONE_THREAD)) {
        guest->own_process.phase_lock = (struct lock){0};
        lock_acquire(&thread->process->phase_lock);
        guest->own_process.phase = thread->process->phase;
        memcpy(guest->own_process.phase_name, thread->process->phase_name,
               strlen(thread->process->phase_name) + 1);
        lock_release(&thread->process->phase_lock);
        guest->process = &guest->own_process;
    }
    if (!(flags & CLONE_SIGHAND)) {
        lock_acquire(&thread->signals.actions->lock);
        guest->own_actions = *thread->signals.actions;
        lock_release(&thread->signals.actions->lock);
        guest->own_actions.lock = (struct lock){0};
        guest->signals.actions = &guest->own_actions;
    }
    if (flags & CLONE_VFORK) {
        guest->hold = thread->hold;
    } else {
        guest->own_hold = (struct signal_hold){0};
        guest->hold = &guest->own_hold;
    }
}

long clone_before(struct call *call)
{
    struct thread *thread = call->thread;
    uint64_t flags = flags_of(call);
    hook_frame_go_native(call->frame);
    thread_sole_guest = NULL;
    bool is_thread = flags & CLONE_VM && flags & CLONE_SETTLS;
    if (flags & CLONE_VM && !(flags & CLONE_VFORK))
        host_hook_every_call(thread);
    if (is_thread ? !(flags & CLONE_FILES) : flags & CLONE_FILES && !(flags & CLONE_UNTRACED))
        descriptors_stop_caching();
    if (is_thread)
        threads_note_start();
    if (is_thread && guards_in_use)
        unguard_new_stack(call);
    if (is_thread)
        return call->program.number;

    thread->cloning.mask = hold_block_all(thread, call->frame);
    thread->cloning.site = call->frame->return_address;
    thread->cloning.clears_handlers = flags & CLONE_CLEAR_SIGHAND;
    if (flags & CLONE_VM) {
        descriptors_may_be_shared();
        thread->cloning.kind = flags & CLONE_VFORK ? CLONE_KIND_VFORK : CLONE_KIND_SHARING;
        thread->cloning.guest = thread_add_guest(thread);
        if (thread->cloning.guest)
            prepare_guest(thread, thread->cloning.guest, flags);
    } else {
        if (barred_uses & USE_FORK)
            session_note_gap(thread, TRACE_GAP_OTHER, "a child" BARRED_BY_SECCOMP);
        thread->cloning.kind = CLONE_KIND_FORK;
        take_locks(thread);
    }
    return call->program.number;
}

static void finish_in_child(void)
{
    uint32_t tid = raw_syscall(SYS_gettid);
    struct thread *thread = thread_guests ? thread_claim_guest(tid) : NULL;
    if (thread) {
        thread->process->pid = raw_syscall(SYS_getpid);
        if (thread->hold != &thread->own_hold && thread == thread_guests && !thread->next_guest)
            thread_sole_guest = thread;
    } else if (thread_self && forking_thread &&
               (forking_thread == thread_self || forking_thread->is_guest)) {
        thread = forking_thread;
        thread->cloning.kind = CLONE_KIND_NONE;
        release_locks(thread, true);
    } else {
        return; /* a thread with storage of its own starts afresh */
    }
    if (thread->cloning.clears_handlers)
        actions_follow_clearing(thread->signals.actions);
    signals_set_kernel_mask(thread->cloning.mask);
}

static void finish_in_parent(struct thread *thread, long result)
{
    enum clone_kind kind = thread->cloning.kind;
    struct thread *guest = thread->cloning.guest;
    thread->cloning.kind = CLONE_KIND_NONE;
    if (kind == CLONE_KIND_FORK) {
        release_locks(thread, false);
    } else if (guest && kind == CLONE_KIND_SHARING && result > 0) {
        __atomic_store_n(&guest->tid, result, __ATOMIC_RELEASE);
    } else if (guest) {
        /* A child that went on to exec left the hold as it was in the middle of that call. */
        if (kind == CLONE_KIND_VFORK)
            *thread->hold = (struct signal_hold){0};
        thread_remove_guest(guest);
    }
    signals_set_kernel_mask(thread->cloning.mask);
}

void clone_after(long result)
{
    if (result == 0) {
        finish_in_child();
        return;
    }
    thread_sole_guest = NULL;
    struct thread *thread = thread_current();
    if (thread && thread->cloning.kind != CLONE_KIND_NONE)
        finish_in_parent(thread, result);
    else if (thread && result > 0 && session_records_requests())
        wakers_thread_started(thread->tid, result);
}
