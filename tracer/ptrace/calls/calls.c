#include "tracer/ptrace/calls/calls.h"

#include "arch/stop.h"
#include "tracer/ptrace/calls/descriptors.h"
#include "tracer/ptrace/calls/mapping.h"
#include "tracer/ptrace/calls/phases.h"
#include "tracer/ptrace/calls/positions.h"
#include "tracer/ptrace/calls/queued.h"
#include "tracer/ptrace/calls/reads.h"
#include "tracer/ptrace/calls/turns.h"
#include "tracer/ptrace/loads/mappings.h"
#include "tracer/ptrace/loads/pointers.h"
#include "tracer/ptrace/loads/remote_copy.h"
#include "tracer/ptrace/loads/trap_signals.h"
#include "tracer/ptrace/process/open_files.h"
#include "tracer/ptrace/process/tracee.h"

#include <errno.h>

void calls_decode(const struct task *task, struct call *call)
{
    *call = (struct call){.number = (int)stop_call_number(&task->registers),
                          .is_32_bit = stop_call_is_compat(task->tid, &task->registers)};
    if (!call->is_32_bit) {
        stop_get_arguments(&task->registers, call->arguments);
        return;
    }
    call->number = compat_meaning(stop_call_number(&task->registers));
    compat_get_arguments(&task->registers, call->arguments);
    const struct syscall_info *info = syscall_lookup(call->number);
    if (info->offset == OFFSET_VALUE || info->offset == OFFSET_VALUE_OR_CURRENT)
        call->arguments[info->offset_arg] |= (uint64_t)call->arguments[info->offset_arg + 1] << 32;
}

static void dispatch(struct task *task)
{
    enum syscall_role role = syscall_lookup(task->call.number)->role;
    if (role != SYSCALL_READ)
        positions_forget();
    switch (role) {
    case SYSCALL_READ:
        reads_enter(task);
        break;
    case SYSCALL_MOVE:
        if (task->call.number == SYS_lseek)
            reads_enter_seek(task);
        break;
    case SYSCALL_CLOSE:
    case SYSCALL_CLOSE_RANGE:
    case SYSCALL_DUPLICATE:
    case SYSCALL_FCNTL:
    case SYSCALL_UNSHARE:
        descriptors_enter(task);
        break;
    case SYSCALL_MARKER:
        phases_enter_marker(task);
        break;
    case SYSCALL_MEMORY:
        if (task->call.number == SYS_mmap)
            mapping_enter(task);
        else if (task->space->guarded)
            mappings_enter(task);
        break;
    case SYSCALL_SIGNAL:
        if (task->space->guarded)
            trap_signals_enter(task);
        break;
    case SYSCALL_QUEUE:
        queued_enter(task);
        break;
    case SYSCALL_EXEC:
    case SYSCALL_EXIT:
        if (task->call.number != SYS_exit)
            queued_flush(task);
        break;
    default:
        if (task->call.number == SYS_process_vm_readv || task->call.number == SYS_process_vm_writev)
            task->call.on_exit = remote_copy_finish;
    }
}

void calls_enter(struct task *task)
{
    task->at_call_entry = true;
    calls_decode(task, &task->call);
    task->exiting = task->call.number == SYS_exit;
    if (task->space->writer.header)
        dispatch(task);
    if (!task->at_call_entry) {
        mappings_retry_with_room(task);
        return;
    }
    if (task->space->guarded && !task->call.is_32_bit)
        pointers_redirect(task);
    task->in_call |= task->call.on_exit != NULL;
}

static void forget_call(struct task *task)
{
    if (task->call.uses_position)
        turns_leave(task);
    g_clear_pointer(&task->call.opening, opening_release);
    task->call.on_exit = NULL;
    task->in_call = false;
}

void calls_exit(struct task *task)
{
    long result = task->call.is_32_bit ? (int32_t)stop_result(&task->registers)
                                       : stop_result(&task->registers);
    if (task->call.redirected)
        result = pointers_restore(task, result);
    if (task->call.on_exit)
        task->call.on_exit(task, result);
    mappings_retry_with_room(task);
    forget_call(task);
}

void calls_abandon(struct task *task)
{
    if (task->call.redirected)
        pointers_restore(task, -ESRCH);
    if (task->space->tasks.length == 1)
        queued_flush(task);
    forget_call(task);
}
