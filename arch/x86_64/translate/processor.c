/* What the shared part of the translator asks of this processor, but for writing code. */
#include "arch/x86_64/step/stepper.h"
#include "arch/x86_64/translate/loop.h"

/* Translated calls and returns would leave it out of step. Without one this is a no-op. */
static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer));
    return pointer;
}

bool processor_can_translate(const ucontext_t *context)
{
    struct cpu_state state;
    context_get(context, &state);
    bool has_xsave = state.xsave_size > sizeof *context->uc_mcontext.fpregs;
    return has_xsave && !has_shadow_stack();
}

/* Call-outs keep only the arithmetic flags. */
bool processor_ready(UNUSED struct translator *translator, const ucontext_t *context)
{
    const uint64_t odd_flags = CPU_FLAG_TRAP | CPU_FLAG_DIRECTION | CPU_FLAG_ALIGNMENT_CHECK;
    return !(context->uc_mcontext.gregs[REG_EFL] & odd_flags);
}

static bool can_be_a_site(const struct instruction *instruction)
{
    return instruction->flow != FLOW_IN_PLACE && instruction->operand_count;
}

bool site_decode(UNUSED const struct translator *translator, struct instruction *instruction,
                 uint64_t address, size_t size)
{
    return instruction_decode(instruction, address, (const void *)address, size) == DECODE_DONE &&
           can_be_a_site(instruction);
}

/* Code that keeps changing is stepped afresh each time, but comes back by a jump, not a trap. */
bool run_alone(struct translator *translator, ucontext_t *context)
{
    struct instruction instruction;
    struct cpu_state state;
    if (!fetch_instruction(&instruction, context_instruction(context)) ||
        !can_be_a_site(&instruction))
        return false;
    context_get(context, &state);
    stepper_begin(translator->stepper, &instruction, &state,
                  cache_routine(translator, runtime_after_copy));
    context_set(context, &state);
    translator->machine.inside = translator->stepper->running;
    return true;
}

enum site_lanes site_narrow(struct translator *translator, struct site *site, uint16_t *width)
{
    const struct lanes *lanes = &site->instruction.lanes;
    uint64_t enabled =
        site_has_opmask(site) ? lanes_enabled(lanes, translator->machine.site_mask) : 0;
    if (!enabled)
        return SITE_LANES_APART;
    unsigned first = __builtin_ctzll(enabled), count = 64 - __builtin_clzll(enabled) - first;
    site->masked_off = first * lanes->size;
    *width = count * lanes->size;
    return (enabled >> first) & ((enabled >> first) + 1) ? SITE_LANES_APART : SITE_LANES_TOGETHER;
}

uint64_t site_address_in(const struct site *site, const struct cpu_state *state)
{
    return operand_address(&site->instruction, 0, state);
}

void machine_step(struct translator *translator, const struct instruction *instruction)
{
    struct machine *machine = &translator->machine;
    struct stepper *stepper = translator->stepper;
    machine->program.flags = flags_with_saved(0, machine->saved_flags);
    if (!instruction) {
        stepper_continue(stepper, &machine->program);
    } else {
        if (needs_vector_state(instruction))
            vectors_save(translator->machine.xsave);
        machine->program.xsave = translator->machine.xsave;
        machine->program.xsave_size = sizeof translator->machine.xsave;
        stepper_begin(stepper, instruction, &machine->program,
                      cache_routine(translator, runtime_after_copy));
        if (instruction->lanes.rule == LANES_INDEXED)
            vectors_restore(translator->machine.xsave);
    }
    machine->saved_flags = flags_to_save(machine->program.flags);
}

void machine_hand_over(struct machine *machine, ucontext_t *context)
{
    machine->program.flags =
        flags_with_saved(context->uc_mcontext.gregs[REG_EFL], machine->saved_flags);
    context_set(context, &machine->program);
}

void machine_undo(struct translator *translator, const struct origin *origin,
                  struct cpu_state *state)
{
    const struct machine *machine = &translator->machine;
    if (origin->borrowed != GPR_NONE)
        state->registers[origin->borrowed] = machine->program.registers[origin->borrowed];

    loop_end(translator, origin->state == ORIGIN_IN_LOOP ? origin->site : ROUNDS_USED_UP);
    if (origin->state == ORIGIN_SAVED_FLAGS || origin->state == ORIGIN_COUNTED)
        state->flags = flags_with_saved(state->flags, machine->saved_flags);
}

const uint8_t *loop_round(struct translator *translator, struct block *block, uint8_t *place)
{
    if (loop_is_due(block)) {
        vectors_save(translator->machine.xsave);
        loop_translate(translator, block);
        vectors_restore(translator->machine.xsave);
    }
    if (place)
        loop_aim_branch(translator, block, place);
    sites_follow_era(translator);
    return loop_enter(translator, block) ?: block->code;
}

bool loops_have_room(const struct loop_tables *loops)
{
    return loops->count < MOST_LOOPS && loops->step_count + MOST_LOOP_STEPS <= MOST_STEPS;
}
