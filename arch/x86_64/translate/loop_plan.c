/* Finds the sums from which a loop's addresses come. Anything else in their making rules it out. */
#include "arch/x86_64/translate/loop.h"

#include "tracer/loads/guards/guards.h"

static bool read_body(struct translator *translator, uint64_t head, struct loop_plan *plan)
{
    size_t size = MIN(code_map_size_at(head, &plan->is_generated), sizeof plan->bytes), sites = 0;
    if (!plan->is_generated)
        memcpy(plan->bytes, (const void *)head, size);
    else if (!guard_host->copy(plan->bytes, head, size, true))
        return false;
    plan->count = plan->size = plan->written = 0;
    while (plan->count < LOOP_INSTRUCTIONS) {
        struct planned *planned = &plan->body[plan->count++];
        struct instruction *instruction = &planned->instruction;
        *planned = (struct planned){.site = cache_find_site(translator, head + plan->size)};
        if (instruction_decode(instruction, head + plan->size, plan->bytes + plan->size,
                               size - plan->size) != DECODE_DONE ||
            !can_be_moved(instruction) || instruction->flow > FLOW_BRANCH)
            return false;
        plan->size += instruction->length;
        plan->written |= instruction->written_registers;
        if (!site_is_for(planned->site, instruction))
            planned->site = NULL;
        else if (!can_be_checked(instruction) || instruction->lanes.rule != LANES_ALL ||
                 ++sites > MOST_LOOP_SITES)
            return false;
        if (instruction->flow != FLOW_NEXT && instruction->target == head)
            return sites && !(plan->written & gpr_bit(GPR_RSP));
    }
    return false;
}

static bool may_change_code(const struct loop_plan *plan, const struct instruction *instruction)
{
    return plan->is_generated && may_store_to_code(instruction);
}

static uint16_t terms_of(struct sum sum)
{
    return gpr_bit(sum.base) | gpr_bit(sum.index);
}

/* Goes backward through one round, from the registers that are needed after it to those before. */
static bool trace_back(struct loop_plan *plan, uint16_t *needed)
{
    for (struct planned *planned = plan->body + plan->count; planned-- > plan->body;) {
        const struct instruction *instruction = &planned->instruction;
        if (instruction->written_registers & *needed) {
            if (!instruction->is_sum)
                return false;
            *needed = (*needed & ~instruction->written_registers) | terms_of(instruction->sum);
            planned->is_step = true;
        } else if (planned->site || may_change_code(plan, instruction)) {
            if (!can_be_checked(instruction))
                return false;
            *needed |= terms_of(address_sum(&instruction->operands[0]));
            planned->is_step = true;
        }
    }
    return true;
}

static void find_joins(struct loop_plan *plan)
{
    FOR_EACH_IN(branch, plan->body, plan->count) {
        if (branch->instruction.flow == FLOW_NEXT)
            continue;
        for (struct planned *later = branch + 1; later < plan->body + plan->count; later++) {
            if (later->instruction.address == branch->instruction.target)
                branch->joins = later - plan->body;
            if (branch->joins || later->is_step)
                break;
        }
    }
}

static bool list_steps(struct tables *tables, const struct loop_plan *plan, struct loop *loop)
{
    loop->steps = tables->loops.steps + tables->loops.step_count;
    FOR_EACH_IN(planned, plan->body, plan->count) {
        const struct instruction *instruction = &planned->instruction;
        if (!planned->is_step)
            continue;
        if (loop->step_count == MOST_LOOP_STEPS)
            return false;
        struct loop_step *step = &loop->steps[loop->step_count++];
        if (instruction->is_sum)
            *step =
                (struct loop_step){.sum = instruction->sum, .to = instruction->register_operand};
        else
            *step = (struct loop_step){.sum = address_sum(&instruction->operands[0]),
                                       .to = GPR_NONE,
                                       .site = planned->site,
                                       .store_size = may_change_code(plan, instruction)
                                                         ? instruction->operands[0].size
                                                         : 0};
    }
    return true;
}

bool loop_plan(struct translator *translator, uint64_t head, struct loop_plan *plan,
               struct loop *loop)
{
    if (!read_body(translator, head, plan))
        return false;
    uint16_t needed = 0, before;
    do {
        before = needed;
        if (!trace_back(plan, &needed))
            return false;
        needed |= before;
    } while (needed != before);
    find_joins(plan);

    *loop = (struct loop){
        .size = plan->size, .instruction_count = plan->count, .moving = needed & plan->written};
    return loop->moving && list_steps(translator->tables, plan, loop);
}
