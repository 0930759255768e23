/* Stepping by signals, whose contexts hold the registers. */
#include "arch/x86_64/step/stepper.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/guards/probe.h"

static const uint8_t PLACES[GPR_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

/* The kernel says how much it saved in the unused end of the legacy area. */
static size_t saved_size(const struct _libc_fpstate *saved)
{
    struct _fpx_sw_bytes note;
    if (!saved)
        return 0;
    memcpy(&note, (const uint8_t *)(saved + 1) - sizeof note, sizeof note);
    return note.magic1 == FP_XSTATE_MAGIC1 ? note.xstate_size : sizeof *saved;
}

void context_get(const ucontext_t *context, struct cpu_state *state)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    for (size_t i = 0; i < GPR_COUNT; i++)
        state->registers[i] = saved[PLACES[i]];
    state->flags = saved[REG_EFL];
    state->instruction_pointer = saved[REG_RIP];
    state->fs_base = state->gs_base = 0;
    state->xsave = context->uc_mcontext.fpregs;
    state->xsave_size = saved_size(context->uc_mcontext.fpregs);
}

void context_set(ucontext_t *context, const struct cpu_state *state)
{
    greg_t *saved = context->uc_mcontext.gregs;
    for (size_t i = 0; i < GPR_COUNT; i++)
        saved[PLACES[i]] = state->registers[i];
    saved[REG_EFL] = state->flags;
    saved[REG_RIP] = state->instruction_pointer;
}

/* Zydis reads no byte beyond the instruction, which the processor has just fetched. */
bool fetch_instruction(struct instruction *instruction, uint64_t address)
{
    return probe_readable(address) && instruction_decode(instruction, address, (void *)address,
                                                         INSTRUCTION_MAX_LENGTH) == DECODE_DONE;
}

/*
 * The trap flag would stop a `rep` after each round, and `pushf` would store it. So instructions
 * whose operands are implied run on to the breakpoint after them.
 */
static void resume(const struct stepper *stepper, struct cpu_state *state, ucontext_t *context)
{
    state->flags &= ~(uint64_t)CPU_FLAG_TRAP;
    if (!stepper->running)
        state->flags |= stepper->own_trap_flag;
    else if (stepper->detour.instruction.operands[0].addressing != ADDRESSING_IMPLIED)
        state->flags |= CPU_FLAG_TRAP;
    context_set(context, state);
}

bool stepper_enter(struct stepper *stepper, ucontext_t *context)
{
    struct instruction instruction;
    struct cpu_state state;
    context_get(context, &state);
    if (!fetch_instruction(&instruction, state.instruction_pointer) || !instruction.operand_count)
        return false;
    stepper->own_trap_flag = state.flags & CPU_FLAG_TRAP;
    stepper_begin(stepper, &instruction, &state, NULL);
    resume(stepper, &state, context);
    return true;
}

static bool after_trap(struct stepper *stepper, siginfo_t *info, ucontext_t *context,
                       struct cpu_state *state)
{
    stepper_continue(stepper, state);
    resume(stepper, state, context);
    if (stepper->running || !stepper->own_trap_flag)
        return true;
    info->si_code = TRAP_TRACE;
    info->si_addr = (void *)state->instruction_pointer;
    return false;
}

static bool after_fault(struct stepper *stepper, siginfo_t *info, ucontext_t *context,
                        struct cpu_state *state)
{
    bool guards_moved =
        stepper->guards_generation != __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    uint64_t address = stepper_abandon(stepper, state, (uintptr_t)info->si_addr);
    resume(stepper, state, context);
    if (info->si_addr == stepper->slot) {
        info->si_addr = (void *)state->instruction_pointer;
        return false;
    }
    if (info->si_code == SI_KERNEL) /* a protection fault, which names no address */
        return false;
    context->uc_mcontext.gregs[REG_CR2] = address;
    info->si_addr = (void *)address;
    return guards_moved;
}

bool stepper_signal(struct stepper *stepper, siginfo_t *info, ucontext_t *context)
{
    struct cpu_state state;
    context_get(context, &state);
    if (stepper->after_copy)
        stepper->own_trap_flag = 0;
    if (info->si_signo != SIGTRAP)
        return after_fault(stepper, info, context, &state);
    /* A watchpoint may stop a `rep` part of the way. */
    return state.instruction_pointer == (uintptr_t)stepper->slot ||
           after_trap(stepper, info, context, &state);
}
