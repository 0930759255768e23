#include "tracer/ptrace/loads/faults.h"

#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/loads/recording.h"
#include "tracer/ptrace/loads/scratch.h"
#include "tracer/ptrace/loads/trap_signals.h"
#include "tracer/ptrace/process/inject.h"
#include "tracer/ptrace/process/tracee.h"

#include <linux/futex.h>

static struct stretch stretch_at(void *task, uint64_t address)
{
    const struct guard_table *table = &((struct task *)task)->space->guarded->table;
    struct guard guard = {.start = UINT64_MAX};
    if (guard_table_next(table, address, &guard) && guard.start <= address)
        return (struct stretch){guard.start, guard.end, guard.displacement};
    return (struct stretch){guard_table_end_below(table, address), guard.start, 0};
}

static bool copy_in(void *task, void *to, uint64_t from, size_t size)
{
    return tracee_read(task, to, from, size) == size;
}

static bool copy_out(void *task, uint64_t to, const void *from, size_t size)
{
    return tracee_write(task, to, from, size) == size;
}

/* The signals that an instruction can raise stay as the program had them; all others wait. */
static uint64_t mask_for_step(const struct task *task)
{
    uint64_t faults =
        signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGFPE) | signal_bit(SIGILL);
    return (task->signal_mask | ~faults) & ~signal_bit(SIGTRAP);
}

static int run(void *owner, const uint8_t code[REMOTE_CODE_SIZE], struct stop_registers *registers)
{
    struct task *task = owner;
    if (!scratch_set_code(task, code))
        return SIGSEGV;
    const struct stop_registers of_fault = task->registers;
    task->registers = *registers;
    task->registers_changed = true;
    int signal = inject_run(task, PTRACE_CONT);
    *registers = task->registers;
    task->registers = of_fault;
    return signal;
}

static int step(struct task *task, struct remote_detour *detour)
{
    tracee_set_mask(task, mask_for_step(task));
    int signal = remote_detour_run(detour);
    tracee_set_mask(task, task->signal_mask);
    if (task->lost)
        return 0;

    const struct memory_access *first = detour->done.items, *end = first + detour->done.count;
    for (const struct memory_access *access = first; access < end; access++) {
        const struct load_origin origin = {stop_frame(&task->registers).address, access->operand,
                                           false};
        if (access->reads)
            recording_load(task, origin, access->address, access->address + access->size);
    }
    if (detour->unknown_load)
        task_admit_gap(task, TRACE_GAP_UNKNOWN_LOAD, detour->unknown_load);
    task->registers = detour->registers;
    task->registers_changed = true;
    for (const struct memory_access *access = first; access < end && !signal; access++)
        if (access->writes)
            pages_note_store(task, access->address, access->address + access->size);
    return signal;
}

/*
 * When a thread dies, the kernel releases its robust mutexes at the program's addresses. So a page
 * that holds one cannot stay guarded, or those who wait for it would hang.
 */
static bool is_locking_robust_mutex(const struct task *task, uintptr_t address)
{
    uintptr_t place = 0;
    size_t size;
    struct robust_list_head head;
    return raw_syscall(SYS_get_robust_list, task->tid, &place, &size) == 0 &&
           guarded_copy_in(task, &head, place, sizeof head) && head.list_op_pending &&
           ((uintptr_t)head.list_op_pending & ~1UL) + head.futex_offset == address;
}

static void lift_page(struct task *task, uintptr_t address)
{
    guarded_lift(task, page_down(address), page_down(address) + page_size(), true);
}

static bool open_page(struct task *task, const struct guard *guard, bool stores, uintptr_t address)
{
    bool may_be_refused =
        stores && !(guard->flags & GUARD_SHARED && guard->protection & PROT_WRITE);
    if (may_be_refused || !pages_open(task, guard, address))
        return false;
    recording_load(task, (struct load_origin){.instruction = stop_frame(&task->registers).address},
                   address, address + 1);
    return true;
}

static int carry_out(struct task *task, const struct guard *guard, uintptr_t address)
{
    const struct scratch *scratch = task->space->guarded->scratch;
    struct remote_detour detour = {.memory = {task, stretch_at, copy_in, copy_out, scratch->data},
                                   .tid = task->tid,
                                   .registers = task->registers,
                                   .slot = scratch->code,
                                   .run = run};
    enum fault_cause cause = remote_detour_look(&detour, address);
    if (cause == FAULT_FETCH)
        return SIGSEGV;
    if (cause == FAULT_UNKNOWN) {
        task_admit_gap(task, TRACE_GAP_UNKNOWN_LOAD, "an instruction that could not be decoded");
        lift_page(task, address);
        return 0;
    }
    bool stores = cause == FAULT_STORE;
    if (stores && guard->flags & GUARD_SHARED && is_locking_robust_mutex(task, address)) {
        lift_page(task, address);
        return 0;
    }
    return open_page(task, guard, stores, address) ? 0 : step(task, &detour);
}

int faults_handle(struct task *task)
{
    const struct guarded *guarded = task->space->guarded;
    siginfo_t fault;
    if (ptrace(PTRACE_GETSIGINFO, task->tid, 0, &fault) != 0 || fault.si_code <= 0)
        return SIGSEGV;
    uintptr_t address = (uintptr_t)fault.si_addr;
    struct guard guard;
    bool is_guarded = guard_table_next(&guarded->table, address, &guard) && guard.start <= address;
    /* The guard may have been lifted since the fault; trying again tells. */
    bool may_be_stale = task->guards_lifts != guarded->lifts;
    task->guards_lifts = guarded->lifts;
    if (!is_guarded && !may_be_stale)
        return SIGSEGV;

    tracee_set_mask(task, task->signal_mask);
    int signal = is_guarded ? carry_out(task, &guard, address) : 0;
    if (!signal)
        trap_signals_repair(task);
    return signal;
}
