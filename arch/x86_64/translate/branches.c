/*
 * Branches go to translations, but the stack gets the original return addresses. Every cycle has a
 * backward or an indirect branch, and each of those burns fuel, so C soon has a say again.
 */
#include "arch/x86_64/translate/blocks.h"

/* Changes no flag. */
static void emit_burn_fuel(struct translator *translator, uint64_t target)
{
    struct code *hot = &translator->hot;
    struct machine *machine = &translator->machine;
    emit_borrow(translator, GPR_RCX);
    EMIT(hot, 0x8b, 0x0d); /* mov ecx, [fuel] */
    emit_distance(hot, &machine->fuel, 0);
    EMIT(hot, 0x8d, 0x49, 0xff, 0x89, 0x0d); /* lea ecx, [rcx - 1]; mov [fuel], ecx */
    emit_distance(hot, &machine->fuel, 0);
    EMIT(hot, 0xe3, 0); /* jrcxz */
    uint8_t *after_test = hot->at;

    emit_give_back(translator, GPR_RCX);
    emit_exit(translator, ALWAYS, (struct request){.kind = REQUEST_LINK, .address = target});

    struct request request = {
        .kind = REQUEST_ROUND, .address = target, .place = hot->at - sizeof(int32_t)};
    after_test[-1] = hot->at - after_test;
    emit_give_back(translator, GPR_RCX);
    emit_jump(hot, ALWAYS, translator->cold.at);
    emit_request(translator, request, runtime_call_out);
}

static bool goes_backward(const struct instruction *instruction)
{
    return instruction->target <= instruction->address;
}

static void emit_go_to_target(struct builder *builder)
{
    uint64_t target = builder->instruction.target;
    if (goes_backward(&builder->instruction))
        emit_burn_fuel(builder->translator, target);
    else
        emit_exit(builder->translator, ALWAYS,
                  (struct request){.kind = REQUEST_LINK, .address = target});
}

static void translate_conditional(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    struct code *hot = &builder->translator->hot;
    enum condition condition = instruction->opcode & 0xf, skip = condition ^ 1;
    if (instruction->flow == FLOW_COUNTER_BRANCH) {
        emit_bytes(hot, instruction->bytes, instruction->length - 1);
        EMIT(hot, JUMP_SIZE); /* taken, it lands past the next jump */
        skip = ALWAYS;
    } else if (!goes_backward(instruction)) {
        emit_exit(builder->translator, condition,
                  (struct request){.kind = REQUEST_LINK, .address = instruction->target});
        return;
    }
    uint8_t *not_taken = emit_jump(hot, skip, hot->at);
    emit_go_to_target(builder);
    retarget(not_taken, hot->at);
}

static void emit_push_return_address(struct builder *builder, enum gpr borrowed)
{
    struct translator *translator = builder->translator;
    uint64_t address = instruction_end(&builder->instruction);
    const uint8_t *constant = translator->cold.at;
    emit_bytes(&translator->cold, &address, sizeof address);
    builder_note_origin(builder, borrowed, ORIGIN_PLAIN);
    EMIT(&translator->hot, 0xff, 0x35); /* push [constant] */
    emit_distance(&translator->hot, constant, 0);
}

static void emit_target_in_rcx(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    struct code *hot = &builder->translator->hot;
    struct memory_operand operand = instruction->operands[0];
    if (instruction->flow == FLOW_RETURN) {
        builder_note_origin(builder, GPR_RCX, ORIGIN_PLAIN);
        EMIT(hot, 0x59); /* pop rcx */
        operand.displacement = instruction->popped_bytes;
        if (instruction->popped_bytes)
            emit_with_operand(hot, OP_LOAD_ADDRESS, GPR_RSP, &operand);
    } else if (instruction->register_operand != GPR_NONE) {
        emit_with_register(hot, OP_LOAD, GPR_RCX, instruction->register_operand);
    } else {
        if (operand.addressing == ADDRESSING_RELATIVE) {
            emit_constant(hot, GPR_RCX, operand.displacement);
            operand = (struct memory_operand){.base = GPR_RCX, .index = GPR_NONE};
        }
        builder_note_origin(builder, GPR_RCX, ORIGIN_PLAIN);
        emit_with_operand(hot, OP_LOAD, GPR_RCX, &operand);
    }
}

static void translate_indirect(struct builder *builder)
{
    struct translator *translator = builder->translator;
    const struct instruction *instruction = &builder->instruction;
    if (instruction->operand_count && !has_ordinary_address(&instruction->operands[0])) {
        emit_leave(translator, instruction->address);
        return;
    }
    emit_borrow(translator, GPR_RCX);
    emit_target_in_rcx(builder);
    if (instruction->flow == FLOW_INDIRECT_CALL)
        emit_push_return_address(builder, GPR_RCX);
    emit_jump(&translator->hot, ALWAYS, cache_routine(translator, runtime_dispatch));
}

bool translate_branch(struct builder *builder)
{
    switch (builder->instruction.flow) {
    case FLOW_BRANCH:
    case FLOW_COUNTER_BRANCH:
        translate_conditional(builder);
        return true;
    case FLOW_CALL:
        emit_push_return_address(builder, GPR_NONE);
        emit_go_to_target(builder);
        return false;
    case FLOW_JUMP:
        emit_go_to_target(builder);
        return false;
    default:
        translate_indirect(builder);
        return false;
    }
}
