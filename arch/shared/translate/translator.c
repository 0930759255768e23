#include "arch/translator.h"

#include "arch/shared/translate/processor.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/guards/probe.h"

struct translator *translator_create(struct stepper *stepper, const ucontext_t *context)
{
    struct translator *translator = processor_can_translate(context) ? cache_create(stepper) : NULL;
    if (translator)
        translator->machine.serve = serve_call_out;
    return translator;
}

/* If a call-out left the alternate signal stack, the kernel would put a frame over the live ones.
 */
static bool suits_translation(struct translator *translator, const ucontext_t *context)
{
    uintptr_t above = context_frame(context).stack_pointer - (uintptr_t)context->uc_stack.ss_sp;
    return above > context->uc_stack.ss_size && processor_ready(translator, context);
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
        !site_decode(translator, &instruction, address, size))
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
    context_resume_at(context, (uintptr_t)block->code);
    translator->machine.inside = true;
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
    uint64_t address = context_instruction(context);
    if (machine->inside || !suits_translation(translator, context) ||
        translator->step_next_at == address) {
        translator->step_next_at = 0;
        return false;
    }
    translator_prepare(translator, hold);
    if (!have_site(translator, context_frame(context)))
        return run_alone(translator, context);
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
    const uint8_t *at = (const uint8_t *)context_instruction(context);
    if (at < cache_routine(translator, runtime_leave) ||
        at >= cache_routine(translator, runtime_end))
        return false;
    machine_hand_over(machine, context);
    machine->inside = false;
    return true;
}

bool translator_undo_fault(struct translator *translator, ucontext_t *context, bool met_guard)
{
    struct cpu_state state;
    context_get(context, &state);
    const struct origin *origin = cache_find_origin(translator, state.instruction_pointer);
    if (!origin)
        return false;
    struct block *block = &translator->tables->blocks[origin->block];
    state.instruction_pointer = block->address + origin->distance;
    machine_undo(translator, origin, &state);
    if (origin->state == ORIGIN_COUNTED) {
        struct site *site = &translator->tables->sites[origin->site];
        site_take_back(translator, site, site_address_in(site, &state));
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
