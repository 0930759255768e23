#include "tracer/ptrace/process/tracee.h"

static const int SEARCHED_CODE_SIZE = 1 << 20;

int inject_run(struct task *task, int how)
{
    int status;
    for (int signal = 0; tracee_run(task, how, signal) && waiting_for(task, &status);) {
        /* SIGSTOP cannot be blocked. It takes effect for this task once the tracer is done. */
        task->must_trap |= stop_event(status) == PTRACE_EVENT_STOP;
        signal = stop_event(status) ? 0 : WSTOPSIG(status);
        if (signal && signal != SIGSTOP)
            return tracee_fetch_registers(task) ? signal : 0;
    }
    return 0;
}

/* A signal instead means that the program's own seccomp filter forbids the call. */
static bool run_to_call_stop(struct task *task)
{
    return inject_run(task, PTRACE_SYSCALL) == SIGNAL_CALL_STOP;
}

static uintptr_t find_call_in(const struct task *task, const struct kernel_mapping *mapping)
{
    size_t size = MIN(mapping->end - mapping->start, SEARCHED_CODE_SIZE);
    g_autofree char *code = g_malloc(size);
    const char *found = memmem(code, tracee_read(task, code, mapping->start, size),
                               CALL_INSTRUCTION, CALL_INSTRUCTION_SIZE);
    return found ? mapping->start + (found - code) : 0;
}

/* The vDSO is best, because no program unmaps it. */
static uintptr_t find_call_instruction(const struct task *task)
{
    g_autoptr(GArray) mappings = proc_read_mappings(task->tid);
    uintptr_t found = 0;
    for (int pass = 0; pass < 2; pass++)
        FOR_EACH(struct kernel_mapping, mapping, mappings)
            if (!found && mapping->protection & PROT_EXEC &&
                (pass || strcmp(mapping->path, "[vdso]") == 0))
                found = find_call_in(task, mapping);
    return found;
}

/* At a call's entry the injected call takes its place; with `goes_on`, a call is entered again. */
static long inject(struct task *task, long number, const long arguments[6], bool goes_on)
{
    struct space *space = task->space;
    g_assert(goes_on || task->at_call_entry);
    uintptr_t instruction = lifeline_before_injection(task);
    if (!instruction && !space->call_instruction)
        space->call_instruction = find_call_instruction(task);
    if (!instruction && !(instruction = space->call_instruction))
        return -ENOSYS;
    /* The kernel restarts a call only on its way through a trap or a signal. */
    task->must_trap |= !task->at_call_entry && tracee_will_restart(task);
    const struct stop_registers saved = task->registers;
    bool may_rewind = CALLS_REWIND_EARLY && !task->at_call_entry && saved.call_number >= 0 &&
                      (tracee_will_restart(task) || saved.result == -EINTR);
    struct stop_vectors *vectors = saved.call_number < 0 ? stop_save_vectors(task->tid) : NULL;
    stop_set_arguments(&task->registers, arguments);
    stop_aim_at_call(&task->registers, instruction, number);
    if (task->at_call_entry)
        stop_enter_call(&task->registers);
    tracee_store_registers(task);
    uint64_t mask = tracee_get_mask(task);
    tracee_set_mask(task, UINT64_MAX);

    bool made = (task->at_call_entry || run_to_call_stop(task)) && run_to_call_stop(task);
    long result = made ? task->registers.result : -ESRCH;
    if ((task->at_call_entry && goes_on) || may_rewind) {
        long own[6];
        stop_get_arguments(&saved, own);
        stop_set_arguments(&task->registers, may_rewind ? own : task->call.arguments);
        stop_aim_at_call(&task->registers, instruction, SYS_getpid);
        if (run_to_call_stop(task) && may_rewind)
            run_to_call_stop(task);
    }
    stop_restore_vectors(task->tid, vectors);
    if (task->at_call_entry)
        task->in_call = task->at_call_entry = goes_on;
    task->registers = saved;
    tracee_set_mask(task, mask);
    if (!lifeline_is_tied(task)) /* the next task may need the foothold */
        tracee_store_registers(task);
    return result;
}

long inject_call6(struct task *task, long number, const long arguments[6])
{
    return task->process->refusal ? -EPERM : inject(task, number, arguments, true);
}

/* A number of -1 would skip it too, but a filter that lists what it allows kills for that. */
void inject_put_off_call(struct task *task)
{
    inject(task, SYS_getpid, task->call.arguments, false);
    tracee_repeat_call(task);
}
