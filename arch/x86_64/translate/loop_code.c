/*
 * The code for a loop that has been checked in advance. It changes no flag. The pacer is a register
 * that moves by the same step in each round, and so counts them.
 *
 *   head   if the pacer has reached its end, call out
 *          for each of a few rounds, if they are short:
 *              store the pacer in the journal
 *              the body, where each site adds its displacement in a spare register
 *
 * Every branch out of the body calls out, and says how many sites the round has reached.
 */
#include "arch/x86_64/translate/loop.h"

/* The least used, and best one that the loop never changes: its value need not be put away. */
static enum gpr choose_spare(const struct loop_plan *plan, uint16_t taken)
{
    enum gpr best = GPR_NONE;
    size_t least = SIZE_MAX;
    for (enum gpr reg = GPR_RAX; reg <= GPR_RDI; reg++) {
        if (!(SPARE_REGISTERS & ~taken & gpr_bit(reg)))
            continue;
        size_t cost = plan->written & gpr_bit(reg) ? LOOP_INSTRUCTIONS : 0;
        FOR_EACH_IN(planned, plan->body, plan->count)
            cost += planned->instruction.used_registers >> reg & 1;
        if (cost < least) {
            least = cost;
            best = reg;
        }
    }
    return best;
}

static void emit_way_out(struct builder *builder, enum condition condition, uint64_t address)
{
    struct translator *translator = builder->translator;
    emit_jump(&translator->hot, condition, translator->cold.at);
    if (builder->lent != GPR_NONE)
        emit_with_word(&translator->cold, OP_LOAD, builder->lent,
                       &translator->machine.program.registers[builder->lent]);
    emit_request(
        translator,
        (struct request){.kind = REQUEST_LOOP_ENDED, .address = address, .site = builder->site},
        runtime_call_out);
}

static void emit_add(struct code *code, enum gpr to, enum gpr base, enum gpr index, uint8_t scale)
{
    emit_with_operand(code, OP_LOAD_ADDRESS, to,
                      &(struct memory_operand){.base = base, .index = index, .scale = scale});
}

static void emit_swap_with_rcx(struct code *code, enum gpr reg)
{
    if (reg != GPR_RCX)
        emit_with_register(code, OP_EXCHANGE, reg, GPR_RCX);
}

/* The way out comes first, to be within reach of `jrcxz`. */
static uint8_t *emit_head(struct builder *builder, enum gpr pacer, enum gpr spare)
{
    const size_t ALIGNMENT = 32;
    struct code *hot = &builder->translator->hot;
    struct running_loop *running = &builder->translator->tables->loops.running;
    const uint8_t *out = hot->at;
    builder->lent = spare;
    builder->site = ROUNDS_USED_UP;
    emit_swap_with_rcx(hot, spare);
    emit_way_out(builder, ALWAYS, builder->block->address);

    uint8_t *head = hot->at += -(uintptr_t)hot->at % ALIGNMENT;
    emit_with_word(hot, OP_LOAD, spare, &running->negated_end);
    emit_add(hot, spare, pacer, spare, 1);
    emit_swap_with_rcx(hot, spare);
    EMIT(hot, 0xe3, out - (hot->at + 2)); /* jrcxz */
    emit_swap_with_rcx(hot, spare);
    return head;
}

static void emit_mark(struct builder *builder, enum gpr pacer, enum gpr spare)
{
    struct translator *translator = builder->translator;
    builder_borrow(builder, spare);
    emit_with_word(&translator->hot, OP_LOAD, spare, &translator->tables->loops.running.mark);
    emit_with_operand(&translator->hot, OP_STORE, pacer,
                      &(struct memory_operand){.base = spare, .index = GPR_NONE});
    builder->site = 0;
}

static void emit_site(struct builder *builder, enum gpr spare)
{
    struct translator *translator = builder->translator;
    const struct memory_operand *operand = &builder->instruction.operands[0];
    struct code *hot = &translator->hot;
    builder_ready(builder);
    builder_borrow(builder, spare);
    emit_with_word(hot, OP_LOAD, spare,
                   &translator->tables->loops.running.displacements[builder->site]);
    if (operand->base != GPR_NONE)
        emit_add(hot, spare, operand->base, spare, 1);
    if (operand->index != GPR_NONE)
        emit_add(hot, spare, spare, operand->index, operand->scale);
    builder_note_origin(builder, spare, ORIGIN_IN_LOOP);
    hot->at += redirect_copy(&builder->instruction, spare, hot->at);
    builder->site++;
}

static enum condition condition_of(const struct instruction *branch)
{
    return branch->flow == FLOW_JUMP ? ALWAYS : branch->opcode & 0xf;
}

/* All but the branch back. */
static bool emit_body(struct builder *builder, const struct loop_plan *plan)
{
    struct code *hot = &builder->translator->hot;
    uint8_t *waiting[LOOP_INSTRUCTIONS] = {0};
    for (size_t i = 0;; i++) {
        const struct planned *planned = &plan->body[i];
        const struct instruction *instruction = &planned->instruction;
        for (size_t from = 0; from < i; from++) {
            if (plan->body[from].joins == i) {
                builder_give_back(builder);
                retarget(waiting[from], hot->at);
            }
        }
        if (i == plan->count - 1)
            return true;
        builder->instruction = *instruction;
        if (planned->site) {
            enum gpr spare = choose_spare(plan, instruction->used_registers);
            if (spare == GPR_NONE)
                return false;
            emit_site(builder, spare);
        } else if (instruction->flow == FLOW_NEXT) {
            builder_copy(builder);
        } else if (planned->joins) {
            builder_give_back(builder);
            waiting[i] = emit_jump(hot, condition_of(instruction), hot->at);
        } else {
            emit_way_out(builder, condition_of(instruction), instruction->target);
        }
    }
}

uint8_t *loop_emit(struct translator *translator, struct block *block, const struct loop_plan *plan,
                   enum gpr pacer)
{
    struct builder builder = {
        .translator = translator, .block = block, .is_loop = true, .unchanged = ~plan->written};
    const struct instruction *back = &plan->body[plan->count - 1].instruction;
    enum gpr spare = choose_spare(plan, gpr_bit(pacer));
    uint8_t *head = emit_head(&builder, pacer, spare);
    for (size_t left = rounds_in_a_turn(plan->count); left--;) {
        emit_mark(&builder, pacer, spare);
        if (!emit_body(&builder, plan))
            return NULL;
        if (left && condition_of(back) != ALWAYS)
            emit_way_out(&builder, condition_of(back) ^ 1, instruction_end(back));
    }
    builder_borrow(&builder, spare);
    emit_jump(&translator->hot, condition_of(back), head);
    emit_way_out(&builder, ALWAYS, instruction_end(back));
    return plan->is_generated ? generated_emit_check(&builder, head, plan->bytes, plan->size)
                              : head;
}
