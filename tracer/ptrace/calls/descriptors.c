#include "tracer/ptrace/calls/calls.h"

#include <linux/close_range.h>
#include <sched.h>

static void after_call(struct task *task, long result)
{
    const long number = task->call.number, *arguments = task->call.arguments;
    bool unshares = number == SYS_unshare
                        ? arguments[0] & CLONE_FILES
                        : number == SYS_close_range && arguments[2] & CLOSE_RANGE_UNSHARE;
    /* Another thread may have used the descriptor between the entry and the closing. */
    if (number == SYS_close)
        open_files_check(task, arguments[0]);
    if (number == SYS_close || result < 0)
        return;
    if (unshares) {
        stays_forget_files(task->files, 0, UINT_MAX);
        g_hash_table_unref(task->files);
        task->files = open_files_new();
    } else if (number == SYS_close_range) {
        if (!(arguments[2] & CLOSE_RANGE_CLOEXEC))
            open_files_forget(task->files, arguments[0], arguments[1]);
    } else if (number != SYS_unshare) {
        open_files_duplicate(task, arguments[0], result);
    }
}

void descriptors_enter(struct task *task)
{
    struct call *call = &task->call;
    int fd = call->arguments[0], command = call->arguments[1];
    if (call->number == SYS_close) {
        open_files_forget(task->files, fd, fd);
        if (!task->is_vfork_child)
            queues_closed(&task->space->queues, fd);
        call->on_exit = task->space->tasks.length > 1 ? after_call : NULL;
    } else if (call->number != SYS_fcntl || command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
        call->on_exit = after_call;
    }
}
