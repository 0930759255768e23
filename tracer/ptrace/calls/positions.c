#include "tracer/ptrace/calls/calls.h"

#include "tracer/ptrace/process/open_files.h"

#include <fcntl.h>

enum {
    /* A process outside the tree that moves the position this soon is a concurrent reader. */
    FRESH_NS = 1000000
};

/* Where the latest read ended. In a loop of reads, this saves asking again before the next. */
static struct {
    pid_t tid; /* 0 when nothing is known */
    int fd;
    uint64_t position, time_ns;
} latest;

void positions_forget(void)
{
    latest.tid = 0;
}

void positions_before(struct task *task)
{
    struct call *call = &task->call;
    int fd = call_descriptor(call);
    if (latest.tid == task->tid && latest.fd == fd && now_ns() - latest.time_ns < FRESH_NS)
        call->offset = latest.position;
    else if (!descriptor_state(task->tid, fd, &call->offset, NULL))
        call->contended = true;
    positions_forget();
}

/* Writes do not take turns, nor do processes outside the tree; either shows as a larger step. */
bool positions_after(struct task *task, uint64_t length)
{
    const struct call *call = &task->call;
    /* The kernel's own files move their positions as they please. */
    if (g_str_has_prefix(call->opening->path, "/proc/") ||
        g_str_has_prefix(call->opening->path, "/sys/"))
        return !call->contended;
    int fd = call_descriptor(call), access_mode;
    if (call->contended || !descriptor_state(task->tid, fd, &latest.position, &access_mode))
        return false;
    /* A write would move the position without a stop. */
    latest.tid = access_mode == O_RDONLY ? task->tid : 0;
    latest.fd = fd;
    latest.time_ns = now_ns();
    return latest.position == call->offset + length;
}
