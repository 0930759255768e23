#include "arch/translator.h"

#include "arch/x86_64/translate/blocks.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/guards/probe.h"

/* Translated calls and returns would leave it out of step. Without one this is a no-op. */
static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer));
    return pointer;
}

struct translator *translator_create(struct stepper *stepper, const ucontext_t *context)
{
    struct cpu_state state;
    context_get(context, &state);
    bool has_xsave = state.xsave_size > sizeof *context->uc_mcontext.fpregs;
    struct translator *translator = has_xsave && !has_shadow_stack() ? cache_create(stepper) : NULL;
    if (translator)
        translator->machine.serve = serve_call_out;
    return translator;
}

/*
 * Call-outs keep only the arithmetic flags. They also move to another stack, and if they left the
 * alternate signal stack the kernel would put its next frame over the live ones.
 */
static bool suits_translation(const ucontext_t *context)
{
    const uint64_t odd_flags = CPU_FLAG_TRAP | CPU_FLAG_DIRECTION | CPU_FLAG_ALIGNMENT_CHECK;
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t above_alternate = registers[REG_RSP] - (uintptr_t)context->uc_stack.ss_sp;
    return !(registers[REG_EFL] & odd_flags) && above_alternate > context->uc_stack.ss_size;
}

static bool can_be_a_site(const struct instruction *instruction)
{
    return instruction->flow != FLOW_IN_PLACE && instruction->operand_count;
}

/* False where the instruction has to run alone. */
static bool have_site(struct translator *translator, struct frame_state frame)
{
    uint64_t address = frame.address;
    const struct site *site = cache_find_site(translator, address);
    if (site && !site->is_generated)
        return true;
    struct instruction instruction;
    bool is_generated;
    size_t size = code_map_size_at(address, &is_generated);
    struct block *block = cache_block(translator, address);
    if (block->changes >= MOST_CHANGES || (is_generated && !site && !probe_readable(address)) ||
        instruction_decode(&instruction, address, (const void *)address, size) != DECODE_DONE ||
        !can_be_a_site(&instruction))
        return false;
    if (site_is_for(site, &instruction))
        return true;
    block->changes += site != NULL;
    if (translator->tables->site_count == MOST_SITES)
        cache_flush(translator);
    struct site *added = cache_add_site(translator, &instruction);
    added->is_generated = is_generated;
    added->has_one_stack = host_load_has_one_stack(frame);
    block_give_up(translator, cache_block(translator, address));
    return true;
}

static void run_translation(struct translator *translator, uint64_t address, ucontext_t *context)
{
    struct block *block = cache_block(translator, address);
    if (!block->code)
        block_translate(translator, block);
    sites_follow_era(translator);
    context->uc_mcontext.gregs[REG_RIP] = (uintptr_t)block->code;
    translator->machine.inside = true;
}

/* Code that keeps changing is stepped afresh each time, but comes back by a jump instead of a trap.
 */
static bool run_alone(struct translator *translator, uint64_t address, ucontext_t *context)
{
    struct instruction instruction;
    struct cpu_state state;
    if (!fetch_instruction(&instruction, address) || !can_be_a_site(&instruction))
        return false;
    context_get(context, &state);
    stepper_begin(translator->stepper, &instruction, &state,
                  cache_routine(translator, runtime_after_copy));
    context_set(context, &state);
    translator->machine.inside = translator->stepper->running;
    return true;
}

void translator_prepare(struct translator *translator, struct signal_hold *hold)
{
    catch_up(translator);
    cache_make_room(translator);
    translator->hold = hold;
    translator->machine.frame_changes++;
    translator->machine.kept = &hold->kept;
    translator->machine.fuel = pace_enter(&translator->pace, translator->recorder->now_ns);
}

bool translator_enter(struct translator *translator, struct signal_hold *hold, ucontext_t *context)
{
    struct machine *machine = &translator->machine;
    uint64_t address = context->uc_mcontext.gregs[REG_RIP];
    if (machine->inside || !suits_translation(context) || translator->step_next_at == address) {
        translator->step_next_at = 0;
        return false;
    }
    translator_prepare(translator, hold);
    if (!have_site(translator, context_frame(context)))
        return run_alone(translator, address, context);
    run_translation(translator, address, context);
    return true;
}

bool translator_is_inside(const struct translator *translator)
{
    return translator->machine.inside;
}

bool translator_finish_leaving(struct translator *translator, ucontext_t *context)
{
    struct machine *machine = &translator->machine;
    const uint8_t *at = (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
    if (at < cache_routine(translator, runtime_leave) ||
        at >= cache_routine(translator, runtime_end))
        return false;
    machine->program.flags =
        flags_with_saved(context->uc_mcontext.gregs[REG_EFL], machine->saved_flags);
    context_set(context, &machine->program);
    machine->inside = false;
    return true;
}

bool translator_undo_fault(struct translator *translator, ucontext_t *context, bool met_guard)
{
    struct machine *machine = &translator->machine;
    struct cpu_state state;
    context_get(context, &state);
    const struct origin *origin = cache_find_origin(translator, state.instruction_pointer);
    if (!origin)
        return false;
    struct block *block = &translator->tables->blocks[origin->block];
    state.instruction_pointer = block->address + origin->distance;
    if (origin->borrowed != GPR_NONE)
        state.registers[origin->borrowed] = machine->program.registers[origin->borrowed];

    loop_end(translator, origin->state == ORIGIN_IN_LOOP ? origin->site : ROUNDS_USED_UP);
    if (origin->state == ORIGIN_SAVED_FLAGS || origin->state == ORIGIN_COUNTED)
        state.flags = flags_with_saved(state.flags, machine->saved_flags);
    if (origin->state == ORIGIN_COUNTED) {
        struct site *site = &translator->tables->sites[origin->site];
        site_take_back(translator, site, operand_address(&site->instruction, 0, &state));
        translator->step_next_at = state.instruction_pointer;
    } else if (met_guard) {
        block_give_up(translator, block);
    }
    context_set(context, &state);
    translator_has_left(translator);
    return true;
}

void translator_has_left(struct translator *translator)
{
    journal_pack(&translator->tables->journal, translator->recorder);
    translator->machine.inside = false;
}

void translator_invalidate(struct translator *translator, bool code_changed)
{
    if (code_changed)
        __atomic_store_n(&translator->code_changed, true, __ATOMIC_SEQ_CST);
    __atomic_store_n(&translator->machine.stale, true, __ATOMIC_SEQ_CST);
    loop_interrupt(translator);
}
