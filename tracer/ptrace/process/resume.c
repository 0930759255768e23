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

/* A fault that is yet to be reported has unblocked SIGSEGV already, which the program did not. */
static void learn_mask(struct task *task)
{
    uint64_t mask = tracee_get_mask(task);
    if (!(task->signal_mask & ~mask & signal_bit(SIGSEGV)) || !tracee_has_fault_pending(task))
        task->signal_mask = mask;
}

void resume(struct task *task, int signal)
{
    bool guarded = task->space->workspace;
    if (guarded && !task->at_call_entry)
        learn_mask(task);
    /* A signal's handler has a mask of its own, which a trap on entering it lets the tracer see. */
    if (guarded && signal)
        ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
    if (task->must_trap || (task->space->gathering && !task->is_vfork_child))
        tracee_interrupt(task);

    bool every_call = resume_stops_at_every_call(task);
    task->in_call |= every_call && task->at_call_entry;
    task->at_call_entry = task->must_trap = false;
    tracee_run(task, every_call || task->in_call ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}
