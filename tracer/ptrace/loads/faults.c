/* Carries out and records an instruction that met a guard. */
#include "tracer/loads/record/folding.h"
#include "tracer/ptrace/loads/loads.h"

struct task_loads {
    struct recorder recorder;
    struct step_log log;
};

void loads_end_all_records(void)
{
    g_autoptr(GList) tasks = task_list();
    for (const GList *link = tasks; link; link = link->next)
        if (((struct task *)link->data)->loads)
            recorder_end_era(&((struct task *)link->data)->loads->recorder);
}

/* The tracer takes the major fault in the task's place, where it can be timed. */
static struct trace_timing bring_in(struct task *task, uintptr_t address)
{
    return waits_bring_in(task, guards_real_address(address, &(size_t){1}));
}

static void record_wait(struct task *task, struct trace_timing wait)
{
    if (wait.duration_ns && task_stream(task))
        trace_write_fault(task_stream(task), now_ns(), wait);
}

/* The signals that an instruction can raise stay as the program had them; all others wait. */
static uint64_t mask_for_step(const struct task *task)
{
    uint64_t faults = SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL);
    return (task->signal_mask | ~faults) & ~SIGNAL_BIT(SIGSEGV);
}

static int run(const struct remote_detour *detour, const uint8_t code[REMOTE_CODE_SIZE],
               struct stop_registers *registers)
{
    struct task *task = detour->owner;
    lifeline_before_step(task, detour, registers);
    if (!workspace_set_code(task, code))
        return SIGSEGV;
    const struct stop_registers of_fault = task->registers;
    task->registers = *registers;
    tracee_store_registers(task);
    tracee_set_mask(task, mask_for_step(task));
    int signal = inject_run(task, PTRACE_CONT);
    *registers = task->registers;
    task->registers = of_fault;
    return signal;
}

static int step(struct task *task, struct remote_detour *detour)
{
    uint64_t mask = task->hides_mask ? tracee_get_mask(task) : task->signal_mask;
    int signal = remote_detour_run(detour);
    tracee_set_mask(task, mask);
    if (task->lost)
        return 0;
    if (!task->loads)
        task->loads = g_new0(struct task_loads, 1);
    steps_record(&task->loads->log, &task->loads->recorder, stop_frame(&task->registers),
                 &detour->done, detour->unknown_load);
    task->registers = detour->registers;
    return signal;
}

static bool is_exact(uintptr_t address)
{
    return guards_find(address, &(struct guard_span){0});
}

static int carry_out(struct task *task, const siginfo_t *fault)
{
    static const int ACCESS[] = {[FAULT_UNKNOWN] = 0,
                                 [FAULT_FETCH] = PROT_EXEC,
                                 [FAULT_LOAD] = PROT_READ,
                                 [FAULT_STORE] = PROT_WRITE};
    const struct workspace *workspace = task->space->workspace;
    uintptr_t address = without_tag((uintptr_t)fault->si_addr);
    struct remote_detour detour = {.memory = steps_memory(workspace->data),
                                   .owner = task,
                                   .tid = task->tid,
                                   .registers = task->registers,
                                   .slot = workspace->code,
                                   .run = run};
    bool met_guard = fault->si_code == SEGV_ACCERR && guards_overlap(address, address + 1);
    enum fault_cause cause = met_guard ? remote_detour_look(&detour, address) : FAULT_UNKNOWN;
    if (guards_absorb_fault(address, ACCESS[cause], stop_frame(&task->registers))) {
        if (met_guard && !is_exact(address))
            record_wait(task, bring_in(task, address));
        return 0;
    }
    if (met_guard && cause == FAULT_UNKNOWN) {
        task_admit_gap(task, TRACE_GAP_UNKNOWN_LOAD, "an instruction that could not be decoded");
        guards_lift_range(address, 1);
        return 0;
    }
    if (!met_guard || cause == FAULT_FETCH || !is_exact(address))
        return SIGSEGV;
    if (stay_for_load(task))
        return 0;
    struct trace_timing wait =
        cause == FAULT_LOAD ? bring_in(task, address) : (struct trace_timing){0};
    int signal = step(task, &detour);
    if (detour.goes_by_page)
        guards_go_by_page(address);
    record_wait(task, wait);
    return signal;
}

int loads_fault(struct task *task)
{
    siginfo_t fault;
    if (ptrace(PTRACE_GETSIGINFO, task->tid, 0, &fault) != 0 || fault.si_code <= 0)
        return SIGSEGV;
    signals_forced(task, SIGSEGV);
    return carry_out(task, &fault);
}
