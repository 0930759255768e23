#include "arch/shared/translate/processor.h"

#include "tracer/loads/guards/guards.h"

void catch_up(struct translator *translator)
{
    if (__atomic_exchange_n(&translator->machine.stale, false, __ATOMIC_SEQ_CST)) {
        if (__atomic_exchange_n(&translator->code_changed, false, __ATOMIC_SEQ_CST))
            cache_flush(translator);
        sites_forget(translator);
    }
    recorder_refresh(translator->recorder);
}

static const void *go_on(struct translator *translator, const void *code)
{
    translator->machine.next = code;
    return cache_routine(translator, runtime_go_on);
}

/* Of the program's instruction pointer. NULL if it is better to leave. */
static const uint8_t *translation(struct translator *translator)
{
    cache_make_room(translator);
    struct block *block = cache_block(translator, translator->machine.program.instruction_pointer);
    if (!block->code && pace_allows_translation(&translator->pace, translator->machine.accessed))
        block_translate_in_call_out(translator, block);
    return block->code;
}

static bool refuel(struct translator *translator)
{
    struct machine *machine = &translator->machine;
    recorder_refresh(translator->recorder);
    journal_note_latest(&translator->tables->journal);
    recorder_mind_faults(translator->recorder);
    machine->fuel = pace_refuel(&translator->pace, machine->accessed, translator->recorder->now_ns);
    machine->accessed = false;
    return machine->fuel && translator->recorder->stream && !*machine->kept && !guards->costly_file;
}

/* Goes to the program's instruction pointer, and makes the next indirect branch there quick. */
static const void *jump(struct translator *translator)
{
    if (translator->machine.fuel <= 0 && !refuel(translator))
        return cache_routine(translator, runtime_leave);
    const uint8_t *code = translation(translator);
    uint64_t address = translator->machine.program.instruction_pointer;
    *cache_target(translator, address) = (struct indirect_target){address, code};
    return code ? go_on(translator, code) : cache_routine(translator, runtime_leave);
}

/* The jump of a backward branch is at `place`, unless that is NULL. */
static const void *go_round(struct translator *translator, uint8_t *place)
{
    uint64_t flushes = translator->flushes;
    if ((translator->machine.fuel <= 0 && !refuel(translator)) || !translation(translator))
        return cache_routine(translator, runtime_leave);
    struct block *block = cache_block(translator, translator->machine.program.instruction_pointer);
    return go_on(translator,
                 loop_round(translator, block, translator->flushes == flushes ? place : NULL));
}

static const void *link_jump(struct translator *translator, uint8_t *place)
{
    uint64_t flushes = translator->flushes;
    const uint8_t *code = translation(translator);
    if (!code)
        return cache_routine(translator, runtime_leave);
    if (translator->flushes == flushes)
        link_request(place, code);
    return go_on(translator, code);
}

/* Begins the stepper's work on an instruction, or given none, continues it. No signal is needed. */
static const void *assist(struct translator *translator, const struct instruction *instruction)
{
    struct machine *machine = &translator->machine;
    struct stepper *stepper = translator->stepper;
    machine_step(translator, instruction);
    if (stepper->running)
        return go_on(translator, stepper->slot);

    machine->accessed |= stepper->detour.met_guard;
    machine->fuel--;
    machine->frame_changes++;
    if (machine->stale)
        catch_up(translator);
    return jump(translator);
}

static const void *translate_anew(struct translator *translator, uint64_t address)
{
    cache_make_room(translator);
    struct block *block = cache_block(translator, address);
    block->changes++;
    block_give_up(translator, block);
    return jump(translator);
}

static const void *serve_stub(struct translator *translator, struct request request)
{
    struct site *site = &translator->tables->sites[request.site];
    switch (request.kind) {
    case REQUEST_SITE:
        return site_settle(translator, site) ? request.place
                                             : assist(translator, &site->instruction);
    case REQUEST_ASSIST:
        return assist(translator, &site->instruction);
    case REQUEST_LINK:
        return link_jump(translator, request.place);
    case REQUEST_CHANGED:
        return translate_anew(translator, request.address);
    case REQUEST_ROUND:
        return go_round(translator, request.place);
    case REQUEST_LOOP_ENDED:
        return request.site == ROUNDS_USED_UP ? go_round(translator, NULL) : jump(translator);
    default:
        return cache_routine(translator, runtime_leave);
    }
}

static const void *serve(struct translator *translator)
{
    struct machine *machine = &translator->machine;
    if (machine->request == REQUEST_AFTER_COPY)
        return assist(translator, NULL);
    const struct request *request = &translator->tables->requests[machine->request];
    loop_end(translator, request->kind == REQUEST_LOOP_ENDED ? request->site : ROUNDS_USED_UP);
    if (machine->request != REQUEST_INDIRECT)
        machine->program.instruction_pointer = request->address;
    if (machine->stale) {
        uint64_t flushes = translator->flushes;
        catch_up(translator);
        if (translator->flushes != flushes)
            return jump(translator);
    }
    return machine->request == REQUEST_INDIRECT ? jump(translator)
                                                : serve_stub(translator, *request);
}

const void *serve_call_out(struct machine *machine)
{
    struct translator *translator = (struct translator *)machine;
    translator->hold->depth++;
    uint64_t began_ns = meter_begin_sample();
    const void *resume = serve(translator);
    if (resume == cache_routine(translator, runtime_leave))
        journal_pack(&translator->tables->journal, translator->recorder);
    meter_end_sample(began_ns);
    sites_follow_era(translator);
    translator->hold->depth--;
    return resume;
}
