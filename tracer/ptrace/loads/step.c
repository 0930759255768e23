#include "tracer/ptrace/loads/step.h"

#include "arch/x86_64/detour/detour.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/loads/recording.h"
#include "tracer/ptrace/loads/scratch.h"
#include "tracer/ptrace/process/inject.h"
#include "tracer/ptrace/process/tracee.h"

#include <elf.h>
#include <sys/uio.h>

enum {
    LARGEST_XSAVE = 16 << 10
};

#define PLACE(name) offsetof(struct user_regs_struct, name)
static const size_t REGISTER_PLACES[GPR_COUNT] = {
    PLACE(rax), PLACE(rcx), PLACE(rdx), PLACE(rbx), PLACE(rsp), PLACE(rbp), PLACE(rsi), PLACE(rdi),
    PLACE(r8),  PLACE(r9),  PLACE(r10), PLACE(r11), PLACE(r12), PLACE(r13), PLACE(r14), PLACE(r15),
};

static void get_state(const struct task *task, struct cpu_state *state)
{
    for (size_t i = 0; i < GPR_COUNT; i++)
        memcpy(&state->registers[i], (const char *)&task->registers + REGISTER_PLACES[i],
               sizeof(uint64_t));
    state->instruction_pointer = task->registers.user.rip;
    state->flags = task->registers.user.eflags;
    state->fs_base = task->registers.user.fs_base;
    state->gs_base = task->registers.user.gs_base;
}

static void set_state(struct task *task, const struct cpu_state *state)
{
    for (size_t i = 0; i < GPR_COUNT; i++)
        memcpy((char *)&task->registers + REGISTER_PLACES[i], &state->registers[i],
               sizeof(uint64_t));
    task->registers.user.rip = state->instruction_pointer;
    task->registers.user.eflags = state->flags;
    task->registers_changed = true;
}

static void get_vectors(const struct task *task, struct cpu_state *state)
{
    static _Alignas(64) uint8_t image[LARGEST_XSAVE];
    struct iovec vectors = {image, sizeof image};
    if (ptrace(PTRACE_GETREGSET, task->tid, NT_X86_XSTATE, &vectors) == 0) {
        state->xsave = image;
        state->xsave_size = vectors.iov_len;
    }
}

static void set_vectors(const struct task *task, const struct cpu_state *state)
{
    ptrace(PTRACE_SETREGSET, task->tid, NT_X86_XSTATE,
           &(struct iovec){state->xsave, state->xsave_size});
}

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

/*
 * Returns 0 once the copy has run, or else the signal that came instead. The breakpoint after it
 * ends the step: the trap flag would stop a `rep` after each round, and `pushf` would store it.
 */
static int run_copy(struct task *task, const struct detour *detour, struct cpu_state *state)
{
    uintptr_t code = task->space->guarded->scratch->code;
    if (!scratch_set_code(task, detour->copy, detour->copy_length))
        return SIGSEGV;
    uint64_t own_trap_flag = state->flags & CPU_FLAG_TRAP;
    state->instruction_pointer = code;
    state->flags &= ~own_trap_flag;
    set_state(task, state);
    int signal = inject_run(task, PTRACE_CONT);
    get_state(task, state);
    state->flags |= own_trap_flag;
    if (task->lost || state->instruction_pointer == code)
        return task->lost ? SIGKILL : signal;
    /* Another process sent one of the few signals that are open, just after the copy. */
    if (state->instruction_pointer == code + detour->copy_length || signal != SIGTRAP)
        raw_syscall(SYS_tgkill, task->process->pid, task->tid, signal);
    return 0;
}

/* Shows the program the fault of its own instruction, at its own address. */
static void abandon(struct task *task, struct detour *detour, struct cpu_state *state)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, task->tid, 0, &info);
    uintptr_t raised_at = (uintptr_t)info.si_addr;
    uintptr_t address = detour_abandon(detour, state, raised_at);
    if (info.si_code <= 0)
        return;
    bool names_code = raised_at == task->space->guarded->scratch->code;
    info.si_addr = (void *)(names_code ? detour->instruction.address : address);
    ptrace(PTRACE_SETSIGINFO, task->tid, 0, &info);
}

static void record_accesses(struct task *task, const struct detour *detour)
{
    for (size_t i = 0; i < detour->done.count; i++) {
        const struct access *access = &detour->done.items[i];
        const struct load_origin origin = {detour->instruction.address, access->operand, false};
        if (access->reads)
            recording_load(task, origin, access->address, access->address + access->size);
    }
    if (detour->instruction.lanes.rule == LANES_UNKNOWN && detour->instruction.operands[0].reads)
        task_admit_gap(task, TRACE_GAP_UNKNOWN_LOAD, "xrstor or a tile load");
}

int step_instruction(struct task *task, const struct instruction *instruction)
{
    const struct stop_registers before = task->registers;
    struct detour detour = {
        .memory = {task, stretch_at, copy_in, copy_out, task->space->guarded->scratch->data},
        .instruction = *instruction,
    };
    struct cpu_state state = {0};
    get_state(task, &state);
    if (needs_vector_state(instruction))
        get_vectors(task, &state);

    int signal = 0;
    enum detour_status status = detour_begin(&detour, &state);
    if (instruction->lanes.rule == LANES_INDEXED)
        set_vectors(task, &state);
    tracee_set_mask(task, mask_for_step(task));
    while (status == DETOUR_RUN && !(signal = run_copy(task, &detour, &state)))
        status = detour_continue(&detour, &state);
    tracee_set_mask(task, task->signal_mask);
    if (task->lost)
        return 0;
    if (signal)
        abandon(task, &detour, &state);

    task->registers = before;
    record_accesses(task, &detour);
    set_state(task, &state);
    for (size_t i = 0; i < detour.done.count && !signal; i++) {
        const struct access *access = &detour.done.items[i];
        if (access->writes)
            pages_note_store(task, access->address, access->address + access->size);
    }
    return signal;
}
