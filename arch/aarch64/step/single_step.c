/* Stepping by signals, whose contexts hold the registers. A breakpoint ends each copy. */
#include "arch/shared/step/stepper.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/guards/probe.h"

static struct vectors vectors_of(const ucontext_t *context)
{
    const struct sve_context *scalable = context_record(context, SVE_MAGIC);
    struct fpsimd_context *neon = context_record(context, FPSIMD_MAGIC);
    if (!scalable || scalable->head.size <= sizeof *scalable)
        return (struct vectors){0};
    return (struct vectors){(uint8_t *)(scalable + 1), (uint8_t *)neon->vregs, scalable->vl};
}

void context_get(const ucontext_t *context, struct cpu_state *state)
{
    memcpy(state, (const void *)context->uc_mcontext.regs, KERNEL_REGISTERS_SIZE);
    state->vectors = vectors_of(context);
}

void context_set(ucontext_t *context, const struct cpu_state *state)
{
    memcpy((void *)context->uc_mcontext.regs, state, KERNEL_REGISTERS_SIZE);
    context_resume_at(context, state->instruction_pointer);
}

static bool fetch_instruction(struct instruction *instruction, const struct cpu_state *state)
{
    uint64_t address = state->instruction_pointer;
    if (!probe_readable(address))
        return false;
    instruction_decode(instruction, address, *(const uint32_t *)address, state->vectors.length);
    return true;
}

void stepper_complete_state(UNUSED const struct instruction *instruction,
                            UNUSED struct cpu_state *state)
{
}

/*
 * Translated code comes and goes by GPR_MACHINE, so the slot then takes that register from the
 * state and puts it back there. Changing code is slow, and a loop brings the same again and again.
 */
void stepper_fill_slot(struct stepper *stepper, const struct cpu_state *state)
{
    const struct detour *detour = &stepper->detour;
    const uint64_t place = (uintptr_t)&state->registers[GPR_MACHINE];
    uint8_t bytes[DETOUR_LONGEST_COPY + 16 * INSTRUCTION_SIZE];
    struct code code = {bytes};
    if (stepper->after_copy) {
        emit_constant(&code, GPR_MACHINE, place);
        emit_transfer(&code, LOAD_64, GPR_MACHINE, GPR_MACHINE, 0);
    }
    memcpy(code.at, detour->copy, detour->copy_length);
    code.at += detour->copy_length;
    if (stepper->after_copy) {
        emit_constant(&code, detour->free_register, place);
        emit_transfer(&code, STORE_64, GPR_MACHINE, detour->free_register, 0);
        emit_constant(&code, GPR_MACHINE, (uintptr_t)stepper->after_copy);
        emit_with_registers(&code, OP_JUMP, 0, GPR_MACHINE, 0);
    } else {
        emit(&code, BREAKPOINT_INSTRUCTION_WORD);
    }
    size_t size = code.at - bytes;
    if (memcmp(stepper->slot, bytes, size) == 0)
        return;
    memcpy(stepper->slot, bytes, size);
    publish_code(stepper->slot, stepper->slot + size);
}

bool stepper_enter(struct stepper *stepper, ucontext_t *context)
{
    struct detour *detour = &stepper->detour;
    struct cpu_state state;
    context_get(context, &state);
    if (!fetch_instruction(&detour->instruction, &state) || !detour_is_possible(detour, &state)) {
        guards_go_by_page(without_tag(context->uc_mcontext.fault_address));
        return true;
    }
    stepper_begin(stepper, &detour->instruction, &state, NULL);
    context_set(context, &state);
    return true;
}

bool stepper_signal(struct stepper *stepper, siginfo_t *info, ucontext_t *context)
{
    struct cpu_state state;
    context_get(context, &state);
    if (info->si_signo == SIGTRAP) {
        stepper_continue(stepper, &state);
        context_set(context, &state);
        return true;
    }
    bool guards_moved =
        stepper->guards_generation != __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    bool names_instruction = (uintptr_t)info->si_addr == state.instruction_pointer;
    uint64_t address = stepper_abandon(stepper, &state, (uintptr_t)info->si_addr);
    context_set(context, &state);
    if (names_instruction) {
        info->si_addr = (void *)state.instruction_pointer;
        return false;
    }
    context->uc_mcontext.fault_address += address - (uintptr_t)info->si_addr;
    info->si_addr = (void *)address;
    return guards_moved;
}
