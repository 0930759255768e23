/*
 * Stands in for system-call dispatch. PTRACE_SYSEMU keeps a thread's own code from making calls,
 * and a pipe of the tracer's sends it SIGSYS when it is closed. A dying tracer's files are closed
 * before its threads are let go, so the signal comes before any call.
 */
#include "tracer/ptrace/process/tracee.h"

#include <sys/resource.h>

enum {
    RUN_TO_SKIPPED_CALL = 31, /* PTRACE_SYSEMU */
    FIRST_WIRE = 1024,        /* the descriptors below are left for files */
};

static bool is_unsupported = !SKIPPED_CALLS_KEEP_REGISTERS;

static int wire_from(int end)
{
    int wire = fcntl(end, F_DUPFD_CLOEXEC, FIRST_WIRE);
    close(end);
    fcntl(wire, F_SETSIG, SIGSYS);
    fcntl(wire, F_SETFL, O_ASYNC);
    return wire;
}

void tripwire_lay(struct task *task)
{
    struct rlimit limit;
    int ends[2];
    if (is_unsupported || getrlimit(RLIMIT_NOFILE, &limit) != 0 || pipe(ends) != 0)
        return;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    task->wire = (struct tripwire){{wire_from(ends[0]), wire_from(ends[1])}, .is_laid = true};
    if (task->wire.ends[0] < 0 || task->wire.ends[1] < 0)
        tripwire_remove(task);
}

/* Whichever end is closed first, the other sends the signal. */
void tripwire_arm(struct task *task, bool is_armed)
{
    struct tripwire *wire = &task->wire;
    if (!wire->is_laid || wire->is_armed == is_armed)
        return;
    wire->is_armed = is_armed;
    FOR_EACH_IN(end, wire->ends, 2)
        fcntl(*end, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, is_armed ? task->tid : 0});
}

void tripwire_remove(struct task *task)
{
    if (!task->wire.is_laid)
        return;
    tripwire_arm(task, false);
    FOR_EACH_IN(end, task->wire.ends, 2)
        close(*end);
    task->wire.is_laid = false;
}

bool tripwire_run(struct task *task, int signal)
{
    if (!task->wire.is_armed || task->in_call || tracee_will_restart(task) ||
        tracee_get_mask(task) & SIGNAL_BIT(SIGSYS))
        return false;
    tracee_store_registers(task);
    lifeline_note_skipping(task, true);
    if (task->lost || raw_syscall(SYS_ptrace, RUN_TO_SKIPPED_CALL, task->tid, 0, signal) != -EIO)
        return task->wire.skips_calls = true;
    is_unsupported = true; /* before Linux 5.3 */
    lifeline_note_skipping(task, false);
    tripwire_remove(task);
    return false;
}
