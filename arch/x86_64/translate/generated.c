/*
 * Generated code can change with no call that we see, so its blocks are entered through a check of
 * their bytes. A block ends at any store that might be such a change, and at the end of a loop, so
 * that the check covers little else.
 */
#include "arch/x86_64/translate/blocks.h"

bool may_store_to_code(const struct instruction *instruction)
{
    FOR_EACH_IN(operand, instruction->operands, instruction->operand_count)
        if (operand->writes && operand->base != GPR_RSP)
            return true;
    return false;
}

bool generated_block_ends_after(const struct instruction *instruction)
{
    return may_store_to_code(instruction) ||
           (instruction->flow != FLOW_NEXT && instruction->target <= instruction->address);
}

/* Loads RAX, or its low part, from an absolute address, and compares that. */
static void emit_compare(struct translator *translator, uint64_t address, const uint8_t *expected,
                         size_t width)
{
    struct code *hot = &translator->hot;
    if (width == sizeof(uint64_t)) {
        EMIT(hot, 0x48, 0xa1);
        emit_bytes(hot, &address, sizeof address);
        emit_with_word(hot, OP_COMPARE, GPR_RAX, translator->cold.at);
        emit_bytes(&translator->cold, expected, width);
        return;
    }
    bool is_byte = width == 1;
    EMIT(hot, is_byte ? 0xa0 : 0xa1);
    emit_bytes(hot, &address, sizeof address);
    EMIT(hot, is_byte ? 0x3c : 0x3d);
    emit_bytes(hot, expected, width);
}

uint8_t *generated_emit_check(struct builder *builder, const uint8_t *body, const uint8_t *bytes,
                              size_t size)
{
    struct translator *translator = builder->translator;
    struct block *block = builder->block;
    const uint8_t *changed = translator->cold.at;
    emit_request(translator, (struct request){.kind = REQUEST_CHANGED, .address = block->address},
                 runtime_call_out_saved);

    uint8_t *check = translator->hot.at;
    builder->instruction.address = block->address;
    emit_borrow(translator, GPR_RAX);
    emit_save_flags(translator);
    size_t width = size >= sizeof(uint64_t)   ? sizeof(uint64_t)
                   : size >= sizeof(uint32_t) ? sizeof(uint32_t)
                                              : 1;
    for (size_t done = 0; done < size; done += width) {
        size_t at = MIN(done, size - width);
        builder_note_origin(builder, GPR_RAX, ORIGIN_SAVED_FLAGS);
        emit_compare(translator, block->address + at, bytes + at, width);
        emit_jump(&translator->hot, IF_NOT_EQUAL, changed);
    }
    emit_restore_flags(translator);
    emit_give_back(translator, GPR_RAX);
    emit_jump(&translator->hot, ALWAYS, body);
    return check;
}
