#include "tracer/ptrace/process/tracee.h"

static bool has_filter;

void resume_trust_filter(void)
{
    has_filter = true;
}

/* Any call may be given guarded memory. */
bool resume_stops_at_every_call(const struct task *task)
{
    return !has_filter || task->space->workspace;
}

void resume(struct task *task, int signal)
{
    bool every_call = resume_stops_at_every_call(task);
    task->in_call |= every_call && task->at_call_entry;
    if (task->space->workspace) {
        if (!signal && !task->in_call)
            lifeline_tie(task);
        signals_before_resuming(task, signal);
        lifeline_before_resuming(task);
        signals_set_mask(task, signal);
        /* A signal's handler has a mask of its own, which a trap on entering it lets us see. */
        if (signal)
            ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
    }
    if (task->must_trap || (task->space->gathering && !task->is_vfork_child))
        tracee_interrupt(task);
    task->at_call_entry = task->must_trap = false;
    tracee_run(task, every_call || task->in_call ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}
