#include "tracer/ptrace/stops.h"

#include "common/seccomp.h"

/* The wait status of each new task that stopped before its parent's event, by its id. */
static GHashTable *early;

bool stops_await_parent(void)
{
    return early && g_hash_table_size(early);
}

/* A parent that is killed as it forks never reports its child. */
static gboolean adopt_if_orphan(void *key, void *status, void *settings)
{
    pid_t tid = GPOINTER_TO_INT(key);
    if (proc_status_number(tid, "Tgid") != tid || task_find(proc_status_number(tid, "PPid")))
        return false;
    family_introduce(family_found(settings, tid));
    waiting_defer((struct report_of_task){tid, GPOINTER_TO_INT(status)});
    return true;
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
        resume_trusts_filter = true;
    if (task->in_call)
        resume(task, 0); /* its entry has been seen already */
    else
        on_call_stop(task);
}

static void on_stop(struct task *task, int status);

static void on_new_child(struct task *parent)
{
    unsigned long tid;
    void *early_status;
    if (ptrace(PTRACE_GETEVENTMSG, parent->tid, 0, &tid) != 0)
        return;
    /* A child that was killed at once may have come and gone already. */
    if (!task_find(tid) && (kill(tid, 0) == 0 || errno != ESRCH))
        family_add_child(parent, tid);
    if (g_hash_table_steal_extended(early, GINT_TO_POINTER(tid), NULL, &early_status))
        waiting_defer((struct report_of_task){tid, GPOINTER_TO_INT(early_status)});
    /* A new thread returns through its parent's stub, so it is tied before the parent goes on. */
    struct task *child = task_find(tid);
    int status;
    if (child && child->space == parent->space && lifeline_is_tied(parent) &&
        waiting_for(child, &status))
        on_stop(child, status);
}

static void on_trap(struct task *task, int signal)
{
    restarts_after_tracer(task);
    signals_reach_handler(task);
    if (task->is_forked && guards->table.count) {
        guards_in_child();
        task->must_trap = guards_may_page; /* closing its pages has run it from this stop */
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
    if (stay_takes_stop(task, status))
        return;
    switch (stop_event(status)) {
    case PTRACE_EVENT_SECCOMP:
        on_filter_stop(task);
        break;
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        on_new_child(task);
        loads_select(task);
        /* fall through */
    case PTRACE_EVENT_EXEC:
        task->at_call_event = true;
        resume(task, 0);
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

void stops_handle(const struct engine_settings *settings, struct report_of_task report)
{
    struct task *task = task_find(report.tid);
    if (!early)
        early = g_hash_table_new(NULL, NULL);
    if (task && WIFSTOPPED(report.status)) {
        loads_select(task);
        meter_enter(false);
        on_stop(task, report.status);
        if ((task = task_find(report.tid))) {
            loads_select(task);
            meter_leave();
        }
        return;
    }
    if (WIFSTOPPED(report.status))
        g_hash_table_insert(early, GINT_TO_POINTER(report.tid), GINT_TO_POINTER(report.status));
    else if (!task)
        g_hash_table_remove(early, GINT_TO_POINTER(report.tid));
    else if (WIFSIGNALED(report.status))
        family_end(task, TRACE_END_SIGNAL, WTERMSIG(report.status));
    else
        family_end(task, TRACE_END_EXIT, WEXITSTATUS(report.status));
    g_hash_table_foreach_remove(early, adopt_if_orphan, (void *)settings);
}
