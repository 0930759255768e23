/* Takes a thread into the runtime, through its stops there, and out again. */
#include "tracer/ptrace/stays/stays.h"

#include "tracer/unwind/call_tree.h"

enum {
    USUAL_STOP_NS = 15000,
    LONGEST_STOP_NS = 5000000, /* that counts towards the mean */
    STOPS_IN_MEAN = 64,
};

static void aim_at_runtime(struct task *task, enum runtime_purpose purpose)
{
    struct berth *berth = task->berth;
    berth->exchange->purpose = purpose;
    rescue_words(berth->exchange->registers, &task->registers);
    runtime_aim(&task->registers, task->space->stays->exports.enter, berth_stack_top(berth),
                berth->exchange_address);
}

bool stay_begin_if_due(struct task *task, int signal)
{
    struct berth *berth = task->berth;
    struct space *space = task->space;
    if (!berth || !berth->is_due)
        return false;
    berth->is_due = false;
    if (signal || task->in_call || task->must_trap || space->gathering)
        return false;
    struct runtime_exchange *exchange = berth->exchange;
    exchange->hold.kept = exchange->has_begun = false;
    exchange->pid = task->process->pid;
    exchange->tid = task->tid;
    exchange->phase = task->process->phase;
    exchange->has_guards = space->guards.table.count;
    exchange->may_pass_calls = resume_trusts_filter;
    exchange->passes_only_writes = space->workspace;
    exchange->whole_stacks = space->settings->stacks;
    exchange->has_python = modules_tree(space)->python.runtime;
    exchange->masks[0] = berth->mask = tracee_get_mask(task);
    exchange->masks[1] = ~RUNTIME_OPEN_SIGNALS;
    tracee_set_mask(task, ~RUNTIME_OPEN_SIGNALS);
    aim_at_runtime(task, berth->purpose);
    berth->sent_ns = now_ns();
    berth->is_inside = true;
    berth->has_recorded = false;
    positions_forget();
    return true;
}

/* In this order, a tracer that is killed in between leaves the rest to the rescue code. */
static void end_stay(struct task *task)
{
    struct berth *berth = task->berth;
    tracee_store_registers(task);
    tracee_set_mask(task, berth->mask);
    berth->is_inside = false;
    berth_copy_latest(berth);
    choice_learn(berth);
    task->disk.called_ns = 0;
    positions_forget();
    leases_review(task);
    for (; berth->put_off; berth->put_off &= berth->put_off - 1) {
        berth->resent |= berth->put_off;
        raw_syscall(SYS_tkill, task->tid, __builtin_ctzll(berth->put_off) + 1);
    }
}

static void take_program_registers(struct task *task)
{
    runtime_restore(&task->registers, task->berth->exchange->registers,
                    berth_stack_top(task->berth));
}

/* The meter has assumed the mean. */
static void charge_stop(struct task *task, uint64_t took_ns)
{
    struct meter *meter = &task->guard.meter;
    meter->spent_ns += took_ns - MIN(meter->delivery_ns, took_ns);
}

/* The way into a stay and the way out are the two halves of a stop, which nothing else can time. */
static void time_stop(struct task *task)
{
    const struct runtime_exchange *exchange = task->berth->exchange;
    uint64_t *mean_ns = &task->guard.meter.delivery_ns;
    int64_t took_ns =
        now_ns() - task->berth->sent_ns - (exchange->departed_ns - exchange->began_ns);
    if (!exchange->has_begun || took_ns <= 0)
        return;
    *mean_ns = *mean_ns ?: USUAL_STOP_NS;
    charge_stop(task, took_ns);
    *mean_ns += (MIN(took_ns, LONGEST_STOP_NS) - (int64_t)*mean_ns) / STOPS_IN_MEAN;
}

static void depart(struct task *task, enum runtime_question how)
{
    time_stop(task);
    take_program_registers(task);
    task->berth->left_at = task->registers.instruction;
    task->berth->step_at = how == DEPARTS_TO_STEP ? task->registers.instruction : 0;
    end_stay(task);
    if (how == DEPARTS_FOR_GOOD)
        news_bar(task->space);
    if (guards->table.count)
        guards_check_mutexes();
    if (task->space->stays->is_barred || task->space->stays->is_clearing)
        berths_remove(task);
    resume(task, 0);
}

/* Around a call that the runtime passes on, every register of the program's is known. */
static bool leave_passed_call(struct task *task)
{
    const struct runtime_exports *code = &task->space->stays->exports;
    const struct stop_registers stopped = task->registers;
    if (stopped.instruction < code->pass_opened || stopped.instruction >= code->pass_closed)
        return false;
    take_program_registers(task);
    if (stopped.instruction == code->pass_made) {
        runtime_step_over_call(&task->registers, stopped.result);
        task->registers.call_number = stopped.call_number;
    } else if (stopped.instruction > code->pass_made) {
        runtime_step_over_call(&task->registers, runtime_pass_result(&stopped));
    }
    end_stay(task);
    return true;
}

static void go_on(struct task *task, int signal)
{
    tracee_run(task, PTRACE_CONT, signal);
}

static void charge_loads(struct runtime_exchange *exchange)
{
    if (exchange->cost_ns || exchange->costly_file)
        meter_loaded(exchange->costly_file, exchange->cost_ns);
    exchange->cost_ns = exchange->costly_file = 0;
}

static void on_trap(struct task *task)
{
    struct runtime_exchange *exchange = task->berth->exchange;
    enum runtime_question question = exchange->question;
    charge_loads(exchange);
    if (question <= DEPARTS_FOR_GOOD) {
        depart(task, question);
        return;
    }
    answers_give(task);
    task->registers.instruction = task->space->stays->exports.answered;
    go_on(task, 0);
}

static void on_fault(struct task *task, const siginfo_t *fault)
{
    struct berth *berth = task->berth;
    const struct runtime_exports *code = &task->space->stays->exports;
    uintptr_t at = task->registers.instruction;
    if (at == code->trapped) {
        on_trap(task);
    } else if (at == code->copy_faults) {
        task->registers.instruction = code->copy_failed;
        go_on(task, 0);
    } else if (!berth->exchange->has_begun) { /* as where the clock is forbidden */
        depart(task, DEPARTS_FOR_GOOD);
    } else if (at - berth_state(berth) < RUNTIME_ARENA_SIZE) {
        bool met_guard = fault->si_signo == SIGSEGV && fault->si_code == SEGV_ACCERR &&
                         guards_find((uintptr_t)fault->si_addr, &(struct guard_span){0});
        aim_at_runtime(task, met_guard ? COMES_FROM_NEW_GUARD : COMES_FROM_FAULT);
        go_on(task, 0);
    } else { /* the program has unmapped the code that it is running, or ours */
        go_on(task, fault->si_signo);
    }
}

/* The few signals that cannot be blocked meanwhile are sent again afterwards. */
static void on_signal(struct task *task, int signal)
{
    struct berth *berth = task->berth;
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, task->tid, 0, &info);
    if (!(SIGNAL_BIT(signal) & RUNTIME_OPEN_SIGNALS)) {
        go_on(task, signal);
    } else if (info.si_code > 0) {
        on_fault(task, &info);
    } else {
        if (!((berth->put_off | berth->resent) & SIGNAL_BIT(signal)))
            berth->sent[signal] = info;
        berth->put_off |= SIGNAL_BIT(signal);
        berth->exchange->hold.kept = true;
        go_on(task, 0);
    }
}

static void show_first_sender(struct task *task, int signal)
{
    struct berth *berth = task->berth;
    siginfo_t info;
    if (signal > SIGSYS || !(berth->resent & SIGNAL_BIT(signal)) ||
        ptrace(PTRACE_GETSIGINFO, task->tid, 0, &info) != 0 || info.si_code != SI_TKILL ||
        (info.si_pid && info.si_pid != getpid()))
        return;
    berth->resent &= ~SIGNAL_BIT(signal);
    ptrace(PTRACE_SETSIGINFO, task->tid, 0, &berth->sent[signal]);
}

bool stay_takes_stop(struct task *task, int status)
{
    struct berth *berth = task->berth;
    if (!berth)
        return false;
    if (berth->left_at == tracee_call_address(task)) /* the program has run nothing since */
        charge_stop(task, task->guard.meter.entered_ns - task->guard.meter.left_ns);
    berth->left_at = 0;
    if (!berth->is_inside || leave_passed_call(task)) {
        if (!stop_event(status))
            show_first_sender(task, WSTOPSIG(status));
        return false;
    }
    berth->exchange->hold.kept |= task->interrupted; /* any other stop takes the trap's place */
    task->interrupted = false;
    if (stop_event(status) == PTRACE_EVENT_STOP) { /* it is put back in this stop once it is out */
        task->must_trap = true;
        berth->exchange->hold.kept = true;
        go_on(task, 0);
    } else if (stop_event(status)) { /* at a call of the runtime's own */
        go_on(task, 0);
    } else {
        on_signal(task, WSTOPSIG(status));
    }
    return true;
}
