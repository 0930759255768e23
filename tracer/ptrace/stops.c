#include "tracer/ptrace/stops.h"

#include "common/seccomp.h"
#include "tracer/ptrace/calls/calls.h"
#include "tracer/ptrace/loads/loads.h"
#include "tracer/ptrace/process/proc.h"
#include "tracer/ptrace/tracer.h"

#include <errno.h>

/* New tasks that stopped before their parent's event, with that stop. */
static GArray *early;

bool stops_await_parent(void)
{
    return early && early->len;
}

static void hold_early(struct report_of_task report)
{
    if (!early)
        early = g_array_new(FALSE, FALSE, sizeof report);
    g_array_append_val(early, report);
}

static bool take_early(pid_t tid, struct report_of_task *report)
{
    for (guint i = 0; early && i < early->len; i++) {
        *report = g_array_index(early, struct report_of_task, i);
        if (report->tid == tid) {
            g_array_remove_index_fast(early, i);
            return true;
        }
    }
    return false;
}

/* A parent that is killed as it forks never reports its child. */
static void adopt_orphans(const struct engine_settings *settings)
{
    for (guint i = early ? early->len : 0; i-- > 0;) {
        struct report_of_task report = g_array_index(early, struct report_of_task, i);
        if (proc_status_number(report.tid, "Tgid") != report.tid ||
            task_find(proc_status_number(report.tid, "PPid")))
            continue;
        g_array_remove_index_fast(early, i);
        family_introduce(family_found(settings, report.tid));
        waiting_defer(report);
    }
}

static void on_call_stop(struct task *task)
{
    if (task->in_call) {
        restarts_after_tracer(task);
        calls_exit(task);
    } else {
        calls_enter(task);
    }
    if (!task->waits_turn)
        resume(task, 0);
}

static void on_filter_stop(struct task *task)
{
    unsigned long mark = 0;
    if (!task->space->writer.header && ptrace(PTRACE_GETEVENTMSG, task->tid, 0, &mark) == 0 &&
        mark == FILTER_MARK)
        resume_trust_filter();
    if (task->in_call)
        resume(task, 0); /* its entry has been seen already */
    else
        on_call_stop(task);
}

/* The task is in the middle of a call whose entry may not have stopped. */
static void resume_within_call(struct task *task)
{
    task->in_call |= resume_stops_at_every_call(task);
    resume(task, 0);
}

static void on_stop(struct task *task, int status);

static void on_new_child(struct task *parent)
{
    unsigned long tid;
    struct report_of_task report;
    if (ptrace(PTRACE_GETEVENTMSG, parent->tid, 0, &tid) != 0)
        return;
    /* A child that was killed at once may have come and gone already. */
    if (!task_find(tid) && (kill(tid, 0) == 0 || errno != ESRCH))
        family_add_child(parent, tid);
    if (take_early(tid, &report))
        waiting_defer(report);
    /* A new thread returns through its parent's stub, so it is tied before the parent goes on. */
    struct task *child = task_find(tid);
    if (child && child->space == parent->space && lifeline_is_tied(parent) &&
        waiting_for(child, &report.status))
        on_stop(child, report.status);
    loads_select(parent);
    resume_within_call(parent);
}

static void on_trap(struct task *task, int signal)
{
    restarts_after_tracer(task);
    signals_reach_handler(task);
    if (task->is_forked && guards->table.count) {
        guards_in_child();
        task->must_trap = guards_by_page; /* closing its pages has run it from this stop */
    }
    task->is_forked = false;
    if (!task->must_trap && gather_park(task))
        return;
    if (signal == SIGTRAP || task->must_trap)
        resume(task, 0);
    else /* job control has stopped the process */
        tracee_run(task, PTRACE_LISTEN, 0);
}

static void on_signal(struct task *task, int signal)
{
    restarts_after_signal(task, signal);
    if (task->space->workspace) {
        if (signal == SIGSEGV)
            signal = loads_fault(task);
        if (signal)
            signal = signals_deliver(task, signal);
    }
    resume(task, signal);
}

static void on_stop(struct task *task, int status)
{
    if (stop_event(status) == PTRACE_EVENT_EXEC)
        task = family_exec(task);
    task->parked = false;
    loads_select(task);
    if (!tracee_fetch_registers(task))
        return;
    lifeline_after_stop(task);
    switch (stop_event(status)) {
    case PTRACE_EVENT_SECCOMP:
        on_filter_stop(task);
        break;
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        on_new_child(task);
        break;
    case PTRACE_EVENT_EXEC:
        resume_within_call(task);
        break;
    case PTRACE_EVENT_STOP:
        on_trap(task, WSTOPSIG(status));
        break;
    default:
        if (WSTOPSIG(status) == SIGNAL_CALL_STOP)
            on_call_stop(task);
        else
            on_signal(task, WSTOPSIG(status));
    }
}

static void on_death(const struct engine_settings *settings, struct report_of_task report)
{
    struct task *task = task_find(report.tid);
    if (!task)
        take_early(report.tid, &report);
    else if (WIFSIGNALED(report.status))
        family_end(task, TRACE_END_SIGNAL, WTERMSIG(report.status));
    else
        family_end(task, TRACE_END_EXIT, WEXITSTATUS(report.status));
    adopt_orphans(settings);
}

void stops_handle(const struct engine_settings *settings, struct report_of_task report)
{
    struct task *task = task_find(report.tid);
    if (!WIFSTOPPED(report.status)) {
        on_death(settings, report);
    } else if (task) {
        on_stop(task, report.status);
    } else {
        hold_early(report);
        adopt_orphans(settings);
    }
}
