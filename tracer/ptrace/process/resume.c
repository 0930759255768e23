#include "tracer/ptrace/process/tracee.h"

bool resume_trusts_filter;

void resume(struct task *task, int signal)
{
    /* With a workspace, any call may be given guarded memory. */
    bool every_call = !resume_trusts_filter || task->space->workspace;
    task->in_call |= every_call && (task->at_call_entry || task->at_call_event);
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
    every_call &= !stay_begin_if_due(task, signal);
    if (task->must_trap || (task->space->gathering && !task->is_vfork_child))
        tracee_interrupt(task);
    task->at_call_entry = task->at_call_event = task->must_trap = false;
    if (!every_call || !tripwire_run(task, signal))
        tracee_run(task, every_call || task->in_call ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}
