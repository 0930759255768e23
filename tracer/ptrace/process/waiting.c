#include "tracer/ptrace/process/tracee.h"

static GQueue deferred = G_QUEUE_INIT;
bool expects_diversions;

static int has_other_tid(const void *report, const void *tid)
{
    return ((const struct report_of_task *)report)->tid != *(const pid_t *)tid;
}

void waiting_defer(struct report_of_task report)
{
    /* An exec gives the leader's id to another thread, so the leader's last stop is void. */
    GList *stale = stop_event(report.status) == PTRACE_EVENT_EXEC
                       ? g_queue_find_custom(&deferred, &report.tid, has_other_tid)
                       : NULL;
    if (stale) {
        g_free(stale->data);
        g_queue_delete_link(&deferred, stale);
    }
    g_queue_push_tail(&deferred, on_heap(report));
}

/* Once waited for, a signal is lost if the tracer dies, and with a SIGSYS so is the call. */
static bool divert_calls(siginfo_t *next, int options)
{
    struct task *task;
    do
        if (waitid(P_ALL, 0, next, WEXITED | WNOWAIT | __WALL | options) != 0 || !next->si_pid)
            return false;
    while (next->si_code == CLD_TRAPPED && (task = task_find(next->si_pid)) &&
           lifeline_divert(task, next->si_status));
    return true;
}

static bool collect(struct report_of_task *report, int options)
{
    siginfo_t next = {.si_pid = -1};
    if (expects_diversions && !divert_calls(&next, options))
        return false;
    report->tid = waitpid(next.si_pid, &report->status, __WALL | options);
    return report->tid > 0;
}

bool waiting_next(struct report_of_task *report)
{
    if (g_queue_is_empty(&deferred)) {
        if (!collect(report, 0))
            return false;
        if (task_count() <= 2)
            return true;
        /* The kernel always offers tasks in one order, so busy ones could starve the rest. */
        do
            waiting_defer(*report);
        while (collect(report, WNOHANG));
    }
    g_autofree struct report_of_task *first = g_queue_pop_head(&deferred);
    *report = *first;
    return true;
}

static bool ends_task(struct report_of_task report)
{
    return !WIFSTOPPED(report.status) || stop_event(report.status) == PTRACE_EVENT_EXEC;
}

/* Waiting for the one task alone could hang: a dying leader is reported after all its threads. */
bool waiting_for(struct task *task, int *status)
{
    GList *link = g_queue_find_custom(&deferred, &task->tid, has_other_tid);
    for (struct report_of_task report; !link && !task->lost;) {
        if (!collect(&report, 0)) {
            task->lost = errno != EINTR;
            continue;
        }
        waiting_defer(report);
        struct task *other = task_find(report.tid);
        if (other == task)
            link = deferred.tail;
        else if (other && ends_task(report))
            other->lost = true; /* its id may be another thread's by now */
    }
    if (task->lost || (task->lost = ends_task(*(struct report_of_task *)link->data)))
        return false;
    *status = ((struct report_of_task *)link->data)->status;
    g_free(link->data);
    g_queue_delete_link(&deferred, link);
    return true;
}
