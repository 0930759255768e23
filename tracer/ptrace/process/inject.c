#include "tracer/ptrace/process/tracee.h"

#include "tracer/ptrace/process/proc.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    SEARCHED_CODE_SIZE = 1 << 20
};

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

/* A number of -1 would skip it too, but a seccomp filter that lists what it allows kills for that.
 */
void inject_skip_call(struct task *task)
{
    stop_set_call_number(&task->registers, SYS_getpid);
    task->registers_changed = true;
    task->at_call_entry = task->in_call = false;
    run_to_call_stop(task);
    stop_set_call_number(&task->registers, -1);
}

static uintptr_t find_call_in(const struct task *task, const struct proc_mapping *mapping)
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
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < mappings->len && !found; i++) {
            const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
            if (mapping->protection & PROT_EXEC && (pass || strcmp(mapping->path, "[vdso]") == 0))
                found = find_call_in(task, mapping);
        }
    }
    return found;
}

static bool run_to_entry(struct task *task, uintptr_t instruction, long number)
{
    stop_aim_at_call(&task->registers, instruction, number);
    task->registers_changed = true;
    return run_to_call_stop(task);
}

long inject_call6(struct task *task, long number, const long arguments[6])
{
    struct space *space = task->space;
    if (!space->call_instruction && !(space->call_instruction = find_call_instruction(task)))
        return -ENOSYS;
    const struct stop_registers saved = task->registers;
    uint64_t mask = tracee_get_mask(task);
    tracee_set_mask(task, UINT64_MAX);

    /* At a call's entry, the injected call takes its place, and then it is entered again. */
    tracee_set_arguments(task, arguments);
    stop_set_call_number(&task->registers, number);
    bool made = (task->at_call_entry || run_to_entry(task, space->call_instruction, number)) &&
                run_to_call_stop(task);
    long result = made ? stop_result(&task->registers) : -ESRCH;
    task->registers = saved;
    if (task->at_call_entry) {
        run_to_entry(task, tracee_call_address(task), stop_call_number(&saved));
        task->in_call = true;
    }

    task->registers = saved;
    task->registers_changed = true;
    tracee_set_mask(task, mask);
    return result;
}
