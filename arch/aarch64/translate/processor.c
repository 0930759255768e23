/* What the shared part of the translator asks of this processor, but for writing code. */
#include "arch/shared/translate/processor.h"

/* Translated calls and returns would leave a guarded control stack out of step. */
bool processor_can_translate(UNUSED const ucontext_t *context)
{
    register uint64_t absent __asm__("x16") = 1;
    __asm__ volatile("hint #40" : "+r"(absent)); /* chkfeat */
    return absent;
}

/* A system call in a call-out would end streaming mode. */
bool processor_ready(struct translator *translator, const ucontext_t *context)
{
    const uint16_t streaming = 1;
    struct machine *machine = &translator->machine;
    const struct sve_context *scalable = context_record(context, SVE_MAGIC);
    translator->pace.dearness = 1; /* leaving takes a signal too */
    machine->program.registers[GPR_MACHINE] = context->uc_mcontext.regs[GPR_MACHINE];
    if (!scalable)
        return true;
    if (*(&scalable->vl + 1) & streaming) /* older headers have no name for the flags */
        return false;
    if (machine->program.vectors.length && machine->program.vectors.length != scalable->vl)
        cache_flush(translator);
    machine->program.vectors = (struct vectors){machine->vectors, NULL, scalable->vl};
    machine->keeps_vectors |= scalable->head.size > sizeof *scalable;
    return true;
}

/* Exclusive accesses, and any with more ranges than a list may hold, are left to stepper_enter. */
bool site_decode(const struct translator *translator, struct instruction *instruction,
                 uint64_t address, size_t size)
{
    const size_t most_ranges = COUNT_OF(translator->stepper->detour.done.items);
    const struct lanes *lanes = &instruction->lanes;
    if (size < INSTRUCTION_SIZE)
        return false;
    instruction_decode(instruction, address, *(const uint32_t *)address,
                       translator->machine.program.vectors.length);
    return (instruction->memory == MEMORY_KNOWN || instruction->memory == MEMORY_LITERAL) &&
           !(lanes->rule == LANES_MASKED && lanes->count > 2 * most_ranges) &&
           !(lanes->rule == LANES_INDEXED && lanes->count > most_ranges);
}

/* The way back would take a signal in any case. */
bool run_alone(UNUSED struct translator *translator, UNUSED ucontext_t *context)
{
    return false;
}

enum site_lanes site_narrow(struct translator *translator, struct site *site, uint16_t *width)
{
    const struct cpu_state *program = &translator->machine.program;
    struct memory_accesses list;
    if (!accesses_of(&site->instruction, program, &list) || list.count != 1)
        return SITE_LANES_APART;
    site->masked_off = list.items[0].address - operand_address(&site->instruction, program);
    *width = list.items[0].size;
    return *width == site->instruction.operand.size ? SITE_LANES_CHECKED : SITE_LANES_TOGETHER;
}

uint64_t site_address_in(const struct site *site, const struct cpu_state *state)
{
    return operand_address(&site->instruction, state);
}

void machine_step(struct translator *translator, const struct instruction *instruction)
{
    if (instruction)
        stepper_begin(translator->stepper, instruction, &translator->machine.program,
                      cache_routine(translator, runtime_after_copy));
    else
        stepper_continue(translator->stepper, &translator->machine.program);
}

/* The call-out has put the flags back already. */
void machine_hand_over(struct machine *machine, ucontext_t *context)
{
    machine->program.flags = context->uc_mcontext.pstate;
    context_set(context, &machine->program);
}

void machine_undo(struct translator *translator, const struct origin *origin,
                  struct cpu_state *state)
{
    for (uint32_t left = origin->borrowed; left; left &= left - 1)
        state->registers[__builtin_ctz(left)] =
            translator->machine.program.registers[__builtin_ctz(left)];
}

/* Nothing here needs vector registers, and loops get no translation of their own. */

void block_translate_in_call_out(struct translator *translator, struct block *block)
{
    block_translate(translator, block);
}

const uint8_t *loop_round(UNUSED struct translator *translator, struct block *block,
                          UNUSED uint8_t *place)
{
    return block->code;
}

bool loops_have_room(UNUSED const struct loop_tables *loops)
{
    return true;
}

void loop_end(UNUSED struct translator *translator, UNUSED size_t sites_reached)
{
}

void loop_interrupt(UNUSED struct translator *translator)
{
}
