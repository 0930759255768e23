#include "tracer/ptrace/calls/calls.h"

#include "tracer/ptrace/process/open_files.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>

static void stop_sharing(struct task *task)
{
    open_files_release(task->files);
    task->files = open_files_new();
}

/* Another thread may have used the descriptor between the entry and the closing. */
static void after_close(struct task *task, G_GNUC_UNUSED long result)
{
    open_files_check(task, task->call.arguments[0]);
}

static void after_close_range(struct task *task, long result)
{
    const long *arguments = task->call.arguments;
    if (result == 0 && arguments[2] & CLOSE_RANGE_UNSHARE)
        stop_sharing(task);
    else if (result == 0 && !(arguments[2] & CLOSE_RANGE_CLOEXEC))
        open_files_forget(task->files, arguments[0], arguments[1]);
}

static void after_duplicate(struct task *task, long result)
{
    if (result >= 0)
        open_files_duplicate(task, task->call.arguments[0], result);
}

static void after_unshare(struct task *task, long result)
{
    if (result == 0 && task->call.arguments[0] & CLONE_FILES)
        stop_sharing(task);
}

void descriptors_enter(struct task *task)
{
    struct call *call = &task->call;
    int fd = call->arguments[0], command = call->arguments[1];
    switch (call->number) {
    case SYS_close:
        open_files_forget(task->files, fd, fd);
        if (!task->is_vfork_child)
            queues_closed(&task->space->queues, fd);
        call->on_exit = task->space->tasks.length > 1 ? after_close : NULL;
        break;
    case SYS_close_range:
        call->on_exit = after_close_range;
        break;
    case SYS_unshare:
        call->on_exit = after_unshare;
        break;
    default:
        if (call->number != SYS_fcntl || command == F_DUPFD || command == F_DUPFD_CLOEXEC)
            call->on_exit = after_duplicate;
    }
}
