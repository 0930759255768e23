#include "tracer/ptrace/loads/faults.h"

#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/loads/recording.h"
#include "tracer/ptrace/loads/step.h"
#include "tracer/ptrace/loads/trap_signals.h"
#include "tracer/ptrace/process/tracee.h"

#include <linux/futex.h>

static bool fetch(const struct task *task, struct instruction *instruction)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    size_t size = tracee_read(task, bytes, stop_frame(&task->registers).address, sizeof bytes);
    return instruction_decode(instruction, stop_frame(&task->registers).address, bytes, size) ==
           DECODE_DONE;
}

static bool stores(const struct instruction *instruction)
{
    return (instruction->operand_count > 0 && instruction->operands[0].writes) ||
           (instruction->operand_count > 1 && instruction->operands[1].writes);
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

static bool open_page(struct task *task, const struct guard *guard,
                      const struct instruction *instruction, uintptr_t address)
{
    bool may_be_refused =
        stores(instruction) && !(guard->flags & GUARD_SHARED && guard->protection & PROT_WRITE);
    if (may_be_refused || !pages_open(task, guard, address))
        return false;
    recording_load(task, (struct load_origin){.instruction = instruction->address}, address,
                   address + 1);
    return true;
}

static int carry_out(struct task *task, const struct guard *guard, uintptr_t address)
{
    struct instruction instruction;
    bool is_decoded = fetch(task, &instruction);
    if (!is_decoded && address - stop_frame(&task->registers).address < INSTRUCTION_MAX_LENGTH)
        return SIGSEGV; /* it jumped into data */
    if (!is_decoded || !instruction.operand_count) {
        task_admit_gap(task, TRACE_GAP_UNKNOWN_LOAD, "an instruction that could not be decoded");
        lift_page(task, address);
        return 0;
    }
    if (stores(&instruction) && guard->flags & GUARD_SHARED &&
        is_locking_robust_mutex(task, address)) {
        lift_page(task, address);
        return 0;
    }
    return open_page(task, guard, &instruction, address) ? 0 : step_instruction(task, &instruction);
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
