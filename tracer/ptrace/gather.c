#include "tracer/ptrace/stops.h"

static bool any_gathering;

void gather_start(struct space *space, enum gathering purpose)
{
    any_gathering = true;
    space->gathering = purpose;
    FOR_EACH_TASK(task, space) {
        if (purpose == GATHERING_TO_ATTACH)
            stop_guess_entry(task->tid, &task->registers);
        if (!task->parked)
            tracee_interrupt(task);
    }
}

bool gather_park(struct task *task)
{
    /* A vfork child runs on, because its parent cannot stop until it has gone. */
    if (!task->space->gathering || task->is_vfork_child)
        return false;
    if (tracee_has_fault_pending(task) || stop_may_hide_restart(&task->registers))
        tracee_run(task, PTRACE_SYSCALL, 0);
    else
        task->parked = true;
    return true;
}

/* Any parked task, once none is still on its way. A leader that has exited never arrives. */
static struct task *first_of_gathered(struct space *space)
{
    struct task *first = NULL;
    FOR_EACH_TASK(task, space) {
        if (!task->parked && !(task->exiting && task->tid == task->process->pid))
            return NULL;
        if (task->parked && !first)
            first = task;
    }
    return first;
}

static void attach(struct task *driver)
{
    struct space *space = driver->space;
    space->gathering = GATHERING_NONE;
    FOR_EACH_TASK(each, space)
        if (each->parked)
            confinement_inspect(each);
    loads_guard_existing(driver);
    restarts_futexes_afresh(space);
    FOR_EACH_TASK(task, space) {
        bool is_stopped = task->parked;
        task->parked = false;
        loads_select(task);
        if (is_stopped && guards->table.count)
            guards_check_mutexes();
        /* From a new trap, an interrupted call restarts and a stopped process stays stopped. */
        task->must_trap = true;
        resume(task, 0);
    }
}

static void detach(struct task *driver)
{
    struct space *space = g_rc_box_acquire(driver->space);
    if (space->workspace) {
        restarts_futexes_afresh(space);
        workspace_close(driver);
    }
    for (struct task *task; (task = g_queue_peek_tail(&space->tasks));) {
        tracee_run(task, PTRACE_DETACH, 0);
        family_end(task, TRACE_END_STOPPED, 0);
    }
    space_release(space);
}

void gather_advance(void)
{
    if (!any_gathering)
        return;
    any_gathering = false;
    g_autoptr(GList) tasks = task_list();
    g_autoptr(GPtrArray) drivers = g_ptr_array_new();
    for (GList *link = tasks; link; link = link->next) {
        struct task *task = link->data;
        any_gathering |= task->space->gathering;
        if (task->space->gathering && g_queue_peek_head(&task->space->tasks) == task &&
            (task = first_of_gathered(task->space)))
            g_ptr_array_add(drivers, task);
    }
    FOR_EACH_POINTER(struct task, driver, drivers) {
        loads_select(driver);
        (driver->space->gathering == GATHERING_TO_ATTACH ? attach : detach)(driver);
    }
}
