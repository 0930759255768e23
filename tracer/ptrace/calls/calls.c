#include "tracer/ptrace/calls/calls.h"

void calls_decode(const struct task *task, struct call *call)
{
    *call = (struct call){.number = (int)task->registers.call_number,
                          .is_32_bit = stop_call_is_compat(task->tid, &task->registers)};
    if (!call->is_32_bit) {
        stop_get_arguments(&task->registers, call->arguments);
        return;
    }
    if (call->number <= LAST_KNOWN_CALL)
        call->number = compat_meaning(call->number);
    compat_get_arguments(&task->registers, call->arguments);
    const struct syscall_info *info = syscall_lookup(call->number);
    if (info->offset == OFFSET_VALUE || info->offset == OFFSET_VALUE_OR_CURRENT)
        call->arguments[info->offset_arg] |= (uint64_t)call->arguments[info->offset_arg + 1] << 32;
}

static void after_remote_copy(struct task *task, long result)
{
    const struct task *other = task_find(task->call.arguments[0]);
    if (other && other->space != task->space && other->space->guards.table.count)
        task->registers.result = guards_finish_remote_copy(loads_program_call(task), result);
}

static void admit_hidden_reads(struct task *task, long result)
{
    char why[HIDDEN_READS_SENTENCE_SIZE];
    if (result >= 0)
        task_admit_gap(task, TRACE_GAP_OTHER,
                       syscall_explain_hidden_reads(task->call.number, task->call.arguments, why));
}

static void admit_second_tracer(struct task *task, long result)
{
    if (result == -EPERM)
        task_admit_gap(task, TRACE_GAP_OTHER,
                       "a debugger or another tracer could not do its work, because the kernel "
                       "allows one tracer; record with --engine preload");
}

static void dispatch(struct task *task)
{
    enum syscall_role role = syscall_lookup(task->call.number)->role;
    if (role != SYSCALL_READ)
        positions_forget();
    if ((role == SYSCALL_SIGNAL || role == SYSCALL_EXEC) && task->space->workspace)
        signals_enter(task);
    if (task->call.number == SYS_recvfrom || task->call.number == SYS_recvmsg)
        network_enter(task, task->call.arguments[0]);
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
        /* fall through */
    case SYSCALL_OPEN:
    case SYSCALL_LIST:
        lookups_enter(task);
        break;
    case SYSCALL_PREFETCH:
        lookups_enter_prefetch(task);
        break;
    case SYSCALL_MEMORY:
        lookups_enter_prefetch(task);
        if (task->call.number == SYS_mmap)
            mapping_enter(task);
        else
            loads_enter_memory_call(task, NULL);
        break;
    case SYSCALL_CONFINE:
        confinement_enter(task);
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
            task->call.on_exit = after_remote_copy;
        else if (task->call.number == SYS_ptrace)
            task->call.on_exit = admit_second_tracer;
        else if (syscall_hides_reads(task->call.number, task->call.arguments))
            task->call.on_exit = admit_hidden_reads;
    }
}

void calls_enter(struct task *task)
{
    task->at_call_entry = true;
    calls_decode(task, &task->call);
    task->exiting = task->call.number == SYS_exit;
    if (task->space->writer.header && stay_before_call(task))
        return;
    if (task->space->writer.header)
        dispatch(task);
    if (!task->at_call_entry) {
        stay_after_call(task, task->registers.result, false);
        return;
    }
    loads_enter_call(task);
    task->in_call |= task->call.on_exit != NULL;
}

static void forget_call(struct task *task)
{
    if (task->call.uses_position)
        positions_leave(task);
    g_clear_pointer(&task->call.opening, opening_release);
    task->call.on_exit = NULL;
    task->in_call = false;
}

void calls_exit(struct task *task)
{
    g_assert(task->in_call);
    long result = task->call.is_32_bit ? (int32_t)task->registers.result : task->registers.result;
    bool is_over = loads_exit_call(task, &result);
    bool used_data_file = task->call.opening && !task->call.opening->is_runtime;
    if (is_over && task->call.on_exit)
        task->call.on_exit(task, result);
    forget_call(task);
    if (is_over)
        stay_after_call(task, result, used_data_file);
}

void calls_abandon(struct task *task)
{
    loads_select(task);
    loads_exit_call(task, &(long){-ESRCH});
    stay_forget_task(task);
    if (task->space->tasks.length == 1)
        queued_flush(task);
    forget_call(task);
}
