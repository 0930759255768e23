/* Every hooked system call arrives here, and goes to the code for its role. */
#include "preload/entry/entry.h"
#include "preload/files/file_calls.h"
#include "preload/files/quick_read.h"
#include "preload/http/http.h"
#include "preload/processes/processes.h"
#include "preload/signals/signals.h"

static long pass_through(struct call *call)
{
    /* Its frame is on the program's stack, where the shim's own is in the way. */
    if (call->program.number == SYS_rt_sigreturn) {
        hook_frame_go_native(call->frame);
        return SYS_rt_sigreturn;
    }
    if (session.load_mode != TRACE_LOADS_OFF && (call->program.number == SYS_process_vm_readv ||
                                                 call->program.number == SYS_process_vm_writev))
        return guards_finish_remote_copy(&call->program, call_perform(call));
    long number = call->program.number, result = call_perform(call);
    char why[HIDDEN_READS_SENTENCE_SIZE];
    if (!raw_failed(result) && syscall_hides_reads(number, call->frame->arguments))
        session_note_gap(call->thread, TRACE_GAP_OTHER,
                         syscall_explain_hidden_reads(number, call->frame->arguments, why));
    return result;
}

static long close_call(struct call *call)
{
    if (modules_is_loader(call->frame->return_address))
        modules_loader_closing(call->thread, call->program.arguments[0]);
    return descriptor_close(call);
}

static long prefetch_call(struct call *call)
{
    return lookups_prefetch(call, call_perform);
}

static long memory_or_prefetch_call(struct call *call)
{
    return lookups_prefetch(call, memory_call);
}

static const struct {
    long (*handle)(struct call *);
    bool may_wait; /* for another process to take its turn at a shared file */
} ROLES[] = {
    [SYSCALL_IGNORED] = {pass_through, true},
    [SYSCALL_READ] = {reads_call, false},
    [SYSCALL_OPEN] = {descriptor_open, true},
    [SYSCALL_OPEN_PAIR] = {descriptor_open_pair, false},
    [SYSCALL_RECEIVE] = {descriptor_receive, true},
    [SYSCALL_SEND] = {descriptor_send, false},
    [SYSCALL_CLOSE] = {close_call, false},
    [SYSCALL_CLOSE_RANGE] = {descriptor_close_range, false},
    [SYSCALL_DUPLICATE] = {descriptor_duplicate, false},
    [SYSCALL_FCNTL] = {descriptor_control, true},
    [SYSCALL_MOVE] = {offsets_move, false},
    [SYSCALL_MARKER] = {phases_call, true},
    [SYSCALL_LIST] = {lookups_list, true},
    [SYSCALL_PREFETCH] = {prefetch_call, true},
    [SYSCALL_MEMORY] = {memory_or_prefetch_call, false},
    [SYSCALL_SIGNAL] = {signals_call, true},
    [SYSCALL_CLONE] = {clone_before, true},
    [SYSCALL_UNSHARE] = {descriptor_unshare, false},
    [SYSCALL_EXEC] = {exec_call, false},
    [SYSCALL_EXIT] = {exit_call, false},
    [SYSCALL_QUEUE] = {queue_call, true},
    [SYSCALL_CONFINE] = {confinement_call, true},
};

/* For a library that the shim itself is using, or a thread for which there is no memory. */
static void pass_unrecorded(struct thread *thread, struct hook_frame *frame)
{
    const struct syscall_info *info = syscall_lookup(frame->number);
    if (info->role == SYSCALL_CLONE) {
        hook_frame_go_native(frame);
        return;
    }
    long result = raw_syscall_with(frame->number, frame->arguments);
    if (thread && info->role == SYSCALL_READ && result > 0)
        thread->bytes_counted += result;
    hook_frame_set_result(frame, result);
}

static __attribute__((noinline)) void dispatch_for(struct thread *thread, struct hook_frame *frame)
{
    if (!thread || thread->hold->depth > 1) {
        pass_unrecorded(thread, frame);
        return;
    }
    if (session.deadline_ns != UINT64_MAX)
        session_check_deadline(thread);
    thread_note_cost(thread, USUAL_CALL_NS);
    if (thread->disk.is_loading)
        waits_for_faults(thread, false);

    const long *arguments = frame->arguments;
    struct call call;
    call.program = (struct program_call){
        .number = (int)frame->number, /* the kernel too looks only at the low half */
        .arguments = {arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                      arguments[5]},
        .stack = call_stack,
        .perform = call_perform_as_given,
    };
    call.frame = frame;
    call.thread = thread;
    call.info = syscall_lookup(call.program.number);
    call.open.has_mask = call.keeps_holding = call.runtime_file = call.is_timed = false;
    call.timing = (struct trace_timing){0};
    thread->waits += ROLES[call.info->role].may_wait;
    if (host_has_calls_to_hook &&
        (call.info->role == SYSCALL_CONFINE || sockets_may_concern(call.program.number)))
        host_hook_every_call(thread);
    long (*handle)(struct call *) = ROLES[call.info->role].handle;
    hook_frame_set_result(frame, sockets_may_concern(call.program.number)
                                     ? sockets_call(&call, handle)
                                     : handle(&call));
}

void dispatch(struct hook_frame *frame)
{
    if (barred_uses & USE_RECORDING)
        hook_frame_go_native(frame);
    else if (!quick_read(frame))
        dispatch_for(thread_current(), frame);
}

/* Tasks that share thread-local storage cannot share its hold, so entry.S leaves the hold
 * to this. */
void dispatch_with_guests(struct hook_frame *frame)
{
    if (confinement_bars_shim()) {
        hook_frame_go_native(frame);
        return;
    }
    struct thread *thread = thread_current();
    if (!thread) {
        pass_unrecorded(NULL, frame);
        return;
    }
    thread->hold->depth++;
    dispatch_for(thread, frame);
    if (--thread->hold->depth == 0 && thread->hold->kept)
        host_release_signal(NULL);
}

void dispatch_after_native(struct hook_frame *frame)
{
    if (!confinement_bars_shim() || (thread_self && thread_self->cloning.kind != CLONE_KIND_NONE &&
                                     thread_self->cloning.site == frame->return_address))
        clone_after(hook_frame_result(frame));
}
