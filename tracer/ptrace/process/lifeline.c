/* Keeps the program able to go on without the tracer; see tracer/loads/rescue/rescue.h. */
#include "tracer/ptrace/process/tracee.h"

#include <elf.h>
#include <linux/audit.h>

enum {
    GET_DISPATCH_CONFIG = 0x4211 /* of ptrace, since Linux 6.4 */
};

#define WRITE_FIELD(task, field, value)                                                            \
    tracee_write(task, area_of(task) + offsetof(struct rescue_area, field), value, sizeof *(value))

static uintptr_t area_of(const struct task *task)
{
    return task->space->workspace->rescue + RESCUE_CODE_SIZE;
}

uintptr_t lifeline_address(const struct task *task, const void *in_rescue_code)
{
    return task->space->workspace->rescue + ((const char *)in_rescue_code - rescue_start);
}

static uintptr_t stub_of(const struct task *task, bool for_programs_call)
{
    return lifeline_address(task, rescue_stubs) +
           (2 * task->place + for_programs_call) * RESCUE_STUB_SIZE;
}

/* A vfork child shares the area, but not the signal actions that it holds. */
bool lifeline_serves(const struct task *task)
{
    const struct workspace *workspace = task->space->workspace;
    return workspace && workspace->has_lifeline && !task->is_vfork_child;
}

bool lifeline_is_tied(const struct task *task)
{
    return task->own_tid > 0 && lifeline_serves(task);
}

void lifeline_set_dispatch(const struct task *task, bool dispatches)
{
    WRITE_FIELD(task, dispatches, &dispatches);
}

/* No guard is left. A thread that still comes by its stub must not act on the last list of them. */
void lifeline_cut(struct task *task)
{
    WRITE_FIELD(task, mender, &(int){RESCUE_MENDED});
    task->space->workspace->has_lifeline = false;
}

void lifeline_note_runtime(const struct task *task, uintptr_t rescue)
{
    if (lifeline_serves(task))
        WRITE_FIELD(task, rescue_runtime, &rescue);
}

void lifeline_note_action(const struct task *task, int signal)
{
    if (lifeline_serves(task))
        WRITE_FIELD(task, actions[signal - 1], &task->process->actions[signal - 1]);
}

void lifeline_note_skipping(const struct task *task, bool skips_calls)
{
    WRITE_FIELD(task, threads[task->place].skips_calls, &skips_calls);
}

static struct rescue_thread describe_thread(struct task *task, enum rescue_state state)
{
    struct stop_registers registers = task->registers;
    long number = registers.call_number, given[6];
    stop_get_arguments(&registers, given);
    if (task->at_call_entry) {
        task->call_return = registers.instruction;
        stop_set_arguments(&registers, task->call.arguments);
    }
    if (task->at_call_entry || tracee_will_restart(task)) {
        bool resumes = !task->at_call_entry && registers.result == -RESTART_FROM_BLOCK;
        stop_aim_at_call(&registers, tracee_call_address(task),
                         resumes ? SYS_restart_syscall : number);
    }
    struct rescue_thread thread = {
        .mask = task->hides_mask ? task->signal_mask : tracee_get_mask(task),
        .call_return = task->call_return,
        .call_number = task->call.number,
        .futex = number == SYS_futex && given[0] != task->call.arguments[0] ? given[0] : 0,
        .runtime = (void *)stay_state_address(task),
        .tid = task->own_tid,
        .state = state,
        .is_wired = task->wire.is_laid,
        .skips_calls = task->wire.skips_calls,
    };
    rescue_words(thread.registers, &registers);
    return thread;
}

static void save_thread(struct task *task, enum rescue_state state)
{
    struct rescue_thread thread = describe_thread(task, state);
    thread.list = task->space->workspace->list;
    WRITE_FIELD(task, threads[task->place], &thread);
}

/* Before there is any rescue code, a little is put in the padding at the end of the vDSO. */
static uintptr_t take_foothold(struct task *task)
{
    struct rescue_thread thread = describe_thread(task, RESCUE_DRIVEN);
    g_autoptr(GByteArray) code = g_byte_array_new();
    g_byte_array_append(code, (const uint8_t *)rescue_foothold,
                        rescue_foothold_end - rescue_foothold);
    g_byte_array_append(code, (const uint8_t *)&thread.mask, sizeof thread.mask);
    g_byte_array_append(code, (const uint8_t *)thread.registers, sizeof thread.registers);
    g_autoptr(GArray) mappings = proc_read_mappings(task->tid);
    FOR_EACH(struct kernel_mapping, mapping, mappings) {
        uintptr_t place = mapping->end - code->len;
        Elf64_Ehdr header;
        if (strcmp(mapping->path, "[vdso]") == 0 &&
            tracee_read(task, &header, mapping->start, sizeof header) == sizeof header &&
            mapping->start + header.e_shoff + (size_t)header.e_shnum * header.e_shentsize <=
                place &&
            copy_closed(task->tid, code->data, place, code->len, false) == code->len)
            return place;
    }
    return 0;
}

/* Written to the half of the array that is not in use, so that one list is whole at all times. */
static void save_guards(struct task *task)
{
    struct workspace *workspace = task->space->workspace;
    if (workspace->generation == guards_generation)
        return;
    workspace->generation = guards_generation;
    g_autoptr(GArray) moves = array_of(struct rescue_move);
    for (struct guard guard = {0}; moves->len < RESCUE_MOVES / 2 &&
                                   guard_table_next(&task->space->guards.table, guard.end, &guard);)
        array_add(moves, (struct rescue_move){guard_real_start(&guard), guard.start,
                                              guard_size(&guard), guard.protection});
    uint32_t first = workspace->list.first ? 0 : RESCUE_MOVES / 2;
    tracee_write(task, area_of(task) + offsetof(struct rescue_area, moves[first]), moves->data,
                 moves->len * sizeof(struct rescue_move));
    workspace->list = (struct rescue_list){first, first + moves->len, workspace->list.serial + 1};
    /* A call that changed the guards is done once the thread's entry says so, and not before. */
    if (!lifeline_is_tied(task) || task->in_call)
        WRITE_FIELD(task, threads[task->place % RESCUE_THREADS].list, &workspace->list);
}

void lifeline_tie(struct task *task)
{
    if (task->own_tid || !lifeline_serves(task) || task->place >= RESCUE_THREADS)
        return;
    save_guards(task);
    task->own_tid = INT_MAX; /* so that it asks from its stub */
    task->own_tid = inject_call(task, SYS_gettid, 0);
    /* A program such as Wine has its own use for the dispatch. */
    uint64_t config[4] = {0};
    raw_syscall(SYS_ptrace, GET_DISPATCH_CONFIG, task->tid, sizeof config, config);
    task->dispatches =
        lifeline_is_tied(task) && !config[0] &&
        inject_call(task, SYS_prctl, DISPATCH_OPTION, true, task->space->workspace->start,
                    area_of(task) - task->space->workspace->start,
                    area_of(task) + offsetof(struct rescue_area, dispatches)) == 0;
    task->process->bars_runtime |= config[0] != 0;
    if (lifeline_is_tied(task) && !task->dispatches)
        tripwire_lay(task);
    expects_diversions |= task->dispatches || task->wire.is_laid;
}

uintptr_t lifeline_before_injection(struct task *task)
{
    if (!lifeline_is_tied(task))
        return tracer_may_leave(task->space->settings) && !task->lost ? take_foothold(task) : 0;
    save_thread(task, RESCUE_DRIVEN);
    return stub_of(task, false);
}

void lifeline_before_step(struct task *task, const struct remote_detour *detour,
                          const struct stop_registers *of_copy)
{
    struct rescue_step step = {.next = detour->next};
    if (!lifeline_serves(task))
        return;
    rescue_words(step.of_copy, of_copy);
    rescue_words(step.of_program, &detour->of_program);
    WRITE_FIELD(task, step, &step);
}

void lifeline_add_move(struct task *task, struct rescue_move move)
{
    struct rescue_list *list = &task->space->workspace->list;
    if (!lifeline_serves(task) || list->end - list->first == RESCUE_MOVES / 2)
        return;
    WRITE_FIELD(task, moves[list->end], &move);
    list->end++;
    list->serial++;
    task->space->workspace->generation = guards_generation - 1; /* even if no guard changes */
    WRITE_FIELD(task, threads[task->place % RESCUE_THREADS].list, list);
}

void lifeline_before_resuming(struct task *task)
{
    if (task->space->workspace->has_lifeline)
        save_guards(task);
    if (!lifeline_is_tied(task) || (task->in_call && task->call.is_32_bit))
        return;
    enum rescue_state in_call =
        task->call.number == SYS_rt_sigreturn ? RESCUE_RETURNING : RESCUE_CALLING;
    task->is_in_stub |= task->at_call_entry;
    /* No signal may come for a thread whose entry says that it is calling. */
    bool needs_wire = !task->keeps_mask && (!task->in_call || in_call == RESCUE_RETURNING);
    if (!needs_wire)
        tripwire_arm(task, false);
    if (task->at_call_entry || !task->in_call)
        save_thread(task, task->in_call ? in_call : RESCUE_RUNNING);
    tripwire_arm(task, needs_wire);
    if (task->in_call && task->is_in_stub)
        stop_return_to(&task->registers, stub_of(task, true) + CALL_INSTRUCTION_SIZE);
}

static bool is_at_dispatch(struct task *task, int signal, bool *is_native)
{
    siginfo_t info;
    if (signal != SIGSYS || !task->dispatches ||
        ptrace(PTRACE_GETSIGINFO, task->tid, 0, &info) != 0 || info.si_code != DISPATCH_SIGNAL_CODE)
        return false;
    *is_native = info.si_arch == NATIVE_AUDIT_ARCH;
    return true;
}

/* The stub's call is harmless until the tracer has seen its entry and put the real one in. */
bool lifeline_divert(struct task *task, int signal)
{
    struct tripwire *wire = &task->wire;
    if (signal == SIGNAL_CALL_STOP && wire->is_leaving_call) {
        wire->is_leaving_call = false;
        return tracee_run(task, PTRACE_SYSCALL, 0);
    }
    bool is_skipped = signal == SIGNAL_CALL_STOP && wire->skips_calls, is_native = true;
    if (!(is_skipped || is_at_dispatch(task, signal, &is_native)) || !tracee_fetch_registers(task))
        return false;
    if (!is_skipped)
        signals_forced(task, SIGSYS);
    stop_aim_at_call(&task->registers, tracee_call_address(task), task->registers.call_number);
    task->diverted = task->registers;
    task->is_diverted = lifeline_is_tied(task) && is_native;
    if (task->is_diverted) {
        save_thread(task, RESCUE_RUNNING);
        stop_aim_at_call(&task->registers, stub_of(task, false), SYS_getpid);
    } else {
        lifeline_set_dispatch(task, false);
    }
    wire->skips_calls = false;
    wire->is_leaving_call = is_skipped;
    tracee_run(task, PTRACE_SYSCALL, 0);
    return true;
}

void lifeline_after_stop(struct task *task)
{
    const struct workspace *workspace = task->space->workspace;
    task->wire.skips_calls = false;
    if (!workspace || !workspace->rescue)
        return;
    size_t offset = task->registers.instruction - lifeline_address(task, rescue_stubs);
    task->is_in_stub = offset < 2 * RESCUE_THREADS * RESCUE_STUB_SIZE && !task->is_diverted;
    if (task->is_in_stub)
        stop_return_to(&task->registers, task->call_return);
    if (task->is_diverted) {
        task->registers = task->diverted;
        if (offset % RESCUE_STUB_SIZE)
            stop_enter_call(&task->registers);
    }
    task->is_diverted = false;
}
