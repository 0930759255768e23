/*
 * Branches go to translations, but the link register gets the original return addresses. Every
 * cycle has a backward or an indirect branch, and each of those burns fuel, so C soon has a say.
 */
#include "arch/aarch64/translate/builder.h"

static void emit_go_to_target(struct builder *builder)
{
    struct code *hot = builder->hot;
    uint64_t target = builder->instruction.target;
    enum gpr fuel;
    if (target > builder->instruction.address) {
        emit_exit_to(builder, REQUEST_LINK, target);
        return;
    }
    builder_borrow(builder, &fuel, 1);
    emit_transfer(hot, LOAD_32, fuel, IN_MACHINE(fuel));
    emit_add_number(hot, fuel, fuel, -1);
    emit_transfer(hot, STORE_32, fuel, IN_MACHINE(fuel));
    uint8_t *if_empty = emit_branch(hot, IF_ZERO | fuel, hot->at);
    emit_restore(builder);
    emit_exit_to(builder, REQUEST_LINK, target);
    aim_branch(if_empty, hot->at);
    builder_give_back(builder);
    emit_exit_to(builder, REQUEST_ROUND, target);
}

static void translate_conditional(struct builder *builder)
{
    uint32_t word = builder->instruction.word;
    bool tests_register = bit_of(word, 29);
    word ^= tests_register ? IF_ZERO ^ IF_NOT_ZERO : 1;
    if (tests_register && register_in(word, FIELD_T) == GPR_MACHINE) {
        enum gpr spare;
        builder_borrow(builder, &spare, 1);
        word ^= GPR_MACHINE ^ emit_fetch(builder, GPR_MACHINE, spare);
    }
    uint8_t *not_taken = emit_branch(builder->hot, word, builder->hot->at);
    borrowed_registers borrowed = builder->borrowed;
    builder_give_back(builder);
    emit_go_to_target(builder);
    aim_branch(not_taken, builder->hot->at);
    builder->borrowed = borrowed;
    builder_give_back(builder);
}

static void emit_link(const struct builder *builder)
{
    emit_constant(builder->hot, GPR_LINK, builder->instruction.address + INSTRUCTION_SIZE);
}

static void translate_indirect(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    const uint32_t autia = 0xdac11000, with_key_b = instruction->word & 1 << 10;
    bool is_signed = instruction->flow == FLOW_SIGNED_RETURN;
    enum gpr target, from = is_signed ? GPR_LINK : register_in(instruction->word, FIELD_N);
    builder->named = 0; /* so that x0 is borrowed, as runtime_dispatch needs */
    builder_borrow(builder, &target, 1);
    emit_move(builder->hot, target, emit_fetch(builder, from, target));
    if (is_signed) {
        builder_note_origin(builder, NULL);
        emit_with_registers(builder->hot, autia | with_key_b, target, GPR_SP, 0);
    }
    if (instruction->flow == FLOW_INDIRECT_CALL)
        emit_link(builder);
    emit_branch(builder->hot, ALWAYS, cache_routine(builder->translator, runtime_dispatch));
    builder->borrowed = 0;
}

bool translate_branch(struct builder *builder)
{
    enum flow flow = builder->instruction.flow;
    if (flow == FLOW_CALL)
        emit_link(builder);
    if (flow == FLOW_BRANCH)
        translate_conditional(builder);
    else if (flow == FLOW_CALL || flow == FLOW_JUMP)
        emit_go_to_target(builder);
    else
        translate_indirect(builder);
    return flow == FLOW_BRANCH;
}
