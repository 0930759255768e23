/*
 * Decides when a thread stays: at every load that meets a guard, and after those system calls that
 * have lately been followed by reads or loads.
 */
#include "tracer/ptrace/stays/stays.h"

#include <linux/prctl.h>

enum {
    /* Bringing the runtime in costs about as much as the stops of 64 reads. */
    HEAT_OF_READ = 4,
    HOT = 64 * HEAT_OF_READ,
    LONGEST_PAUSE = 1023,
};

static bool plan(struct task *task, enum runtime_purpose purpose, struct call_site *site)
{
    if (!berth_provide(task))
        return false;
    task->berth->is_due = true;
    task->berth->purpose = purpose;
    task->berth->site = site;
    return true;
}

bool stay_for_load(struct task *task)
{
    if (task->berth && task->berth->step_at == task->registers.instruction) {
        task->berth->step_at = 0;
        return false;
    }
    return stays_are_possible(task->space->settings) && plan(task, COMES_FROM_GUARD, NULL);
}

/* Whether the runtime's own traps, clock or system calls would go wrong after this call. */
static bool spoils_runtime(const struct call *call)
{
    const long *arguments = call->arguments;
    struct kernel_action action;
    if (call->number == SYS_prctl)
        return (int)arguments[0] == PR_SET_TSC || (int)arguments[0] == DISPATCH_OPTION;
    return call->number == SYS_rt_sigaction && (int)arguments[0] == SIGSEGV && arguments[1] &&
           host_copy_in(&action, arguments[1], sizeof action) &&
           action.handler == (uintptr_t)SIG_IGN;
}

/* Whether the runtime's memory would count against a limit that no guard is there to mind. */
static bool needs_room(const struct call *call)
{
    bool is_prlimit = call->number == SYS_prlimit64;
    int resource = (int)call->arguments[is_prlimit];
    bool sets_limit = (is_prlimit || call->number == SYS_setrlimit) &&
                      call->arguments[1 + is_prlimit] &&
                      (resource == RLIMIT_AS || resource == RLIMIT_DATA);
    return !guards->table.count && (sets_limit || call->number == SYS_mlockall);
}

/* True if that has to wait for threads that are in a stay. */
static bool give_room_back(struct task *task)
{
    struct stays *stays = stays_of(task->space);
    stays->heat = 0;
    berths_remove(task);
    return stays->is_clearing = news_recall(task->space);
}

bool stay_before_call(struct task *task)
{
    const struct call *call = &task->call;
    if (syscall_lookup(call->number)->role == SYSCALL_MEMORY)
        task->in_call |= call->number == SYS_mremap || call->arguments[2] & PROT_EXEC;
    bool bars = spoils_runtime(call) || confinement_bars_runtime(task);
    task->process->bars_runtime |= bars;
    bool must_wait = bars ? news_bar(task->space) : needs_room(call) && give_room_back(task);
    if (must_wait)
        inject_put_off_call(task);
    return must_wait;
}

static bool returns_plainly(const struct task *task, long result)
{
    enum syscall_role role = syscall_lookup(task->call.number)->role;
    return !task->call.is_32_bit && task->registers.call_number == task->call.number &&
           result != -EINTR && !tracee_will_restart(task) && role != SYSCALL_CLONE &&
           role != SYSCALL_EXEC && role != SYSCALL_CONFINE;
}

/* With no filter the runtime needs a lifeline, which costs every other call a further stop. */
static unsigned cooling_of_call(const struct space *space)
{
    return tracer_may_leave(space->settings) && !space->workspace ? HEAT_OF_READ : 1;
}

void stay_after_call(struct task *task, long result, bool used_data_file)
{
    const struct call *call = &task->call;
    if (!stays_are_possible(task->space->settings))
        return;
    struct stays *stays = stays_of(task->space);
    news_of_memory_call(task, result);
    bool is_read = used_data_file && runtime_serves_call(call->number);
    if (is_read)
        stays->heat = MIN(stays->heat + HEAT_OF_READ, 2 * HOT);
    else if (call->number != SYS_lseek)
        stays->heat -= MIN(stays->heat, cooling_of_call(task->space));
    if (!(task->berth || (is_read && stays->heat >= HOT)) || !returns_plainly(task, result))
        return;
    uintptr_t key = task->registers.instruction + 7 * call->number + is_read;
    struct call_site *site = &stays->sites[key % COUNT_OF(stays->sites)];
    if (site->skips)
        site->skips--;
    else
        plan(task, COMES_AFTER_CALL, site);
}

void choice_learn(struct berth *berth)
{
    struct call_site *site = berth->site;
    if (!site)
        return;
    site->pause = berth->has_recorded ? site->pause / 4 : MIN(2 * site->pause + 1, LONGEST_PAUSE);
    site->skips = berth->has_recorded ? 0 : site->pause;
}
