/* The pieces that blocks and loops are made of. */
#include "arch/x86_64/translate/blocks.h"

void builder_note_origin(struct builder *builder, enum gpr borrowed, enum origin_state state)
{
    struct origin *origin =
        cache_add_origin(builder->translator, builder->block, builder->instruction.address);
    origin->borrowed = borrowed;
    origin->state = state;
    origin->site = builder->site;
}

struct request *emit_request(struct translator *translator, struct request request,
                             const uint8_t *routine)
{
    struct tables *tables = translator->tables;
    emit_set_number(&translator->cold, &translator->machine.request, tables->request_count);
    emit_jump(&translator->cold, ALWAYS, cache_routine(translator, routine));
    tables->requests[tables->request_count] = request;
    return &tables->requests[tables->request_count++];
}

void emit_exit(struct translator *translator, enum condition condition, struct request request)
{
    request.place = emit_jump(&translator->hot, condition, translator->cold.at);
    emit_request(translator, request, runtime_call_out);
}

bool emit_leave(struct translator *translator, uint64_t address)
{
    emit_exit(translator, ALWAYS, (struct request){.kind = REQUEST_LEAVE, .address = address});
    return false;
}

void emit_borrow(struct translator *translator, enum gpr reg)
{
    emit_with_word(&translator->hot, OP_STORE, reg, &translator->machine.program.registers[reg]);
}

void emit_give_back(struct translator *translator, enum gpr reg)
{
    emit_with_word(&translator->hot, OP_LOAD, reg, &translator->machine.program.registers[reg]);
}

void emit_save_flags(struct translator *translator)
{
    EMIT(&translator->hot, 0x9f, 0x0f, 0x90, 0xc0, 0x66, 0x89,
         0x05); /* lahf; seto al; mov [], ax */
    emit_distance(&translator->hot, &translator->machine.saved_flags, 0);
}

void emit_restore_flags(struct translator *translator)
{
    EMIT(&translator->hot, 0x0f, 0xb7, 0x05); /* movzx eax, word [] */
    emit_distance(&translator->hot, &translator->machine.saved_flags, 0);
    EMIT(&translator->hot, 0x04, 0x7f, 0x9e); /* add al, 0x7f; sahf */
}

void builder_give_back(struct builder *builder)
{
    if (builder->lent != GPR_NONE)
        emit_give_back(builder->translator, builder->lent);
    builder->lent = GPR_NONE;
}

void builder_borrow(struct builder *builder, enum gpr reg)
{
    if (builder->lent == reg)
        return;
    builder_give_back(builder);
    if (!(builder->unchanged & gpr_bit(reg)))
        emit_borrow(builder->translator, reg);
    builder->lent = reg;
}

static void restore_flags(struct builder *builder)
{
    if (!builder->has_saved_flags)
        return;
    emit_borrow(builder->translator, GPR_RAX);
    emit_restore_flags(builder->translator);
    emit_give_back(builder->translator, GPR_RAX);
    builder->has_saved_flags = false;
}

void builder_ready(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    if (instruction->used_registers & gpr_bit(builder->lent))
        builder_give_back(builder);
    if (instruction->uses_flags && !instruction->sets_arithmetic_flags)
        restore_flags(builder);
}

void builder_settle(struct builder *builder)
{
    builder_give_back(builder);
    restore_flags(builder);
}

static void note_copy(struct builder *builder)
{
    builder_note_origin(builder, builder->lent,
                        builder->is_loop           ? ORIGIN_IN_LOOP
                        : builder->has_saved_flags ? ORIGIN_SAVED_FLAGS
                                                   : ORIGIN_PLAIN);
}

static void copy_relative(struct builder *builder)
{
    struct translator *translator = builder->translator;
    const struct instruction *instruction = &builder->instruction;
    uint64_t address = instruction->operands[0].displacement;
    int64_t distance = address - ((uintptr_t)translator->hot.at + instruction->length);
    if (distance == (int32_t)distance) {
        size_t after = instruction->length - instruction->layout.address_end;
        note_copy(builder);
        emit_bytes(&translator->hot, instruction->bytes, instruction->layout.modrm + 1);
        emit_distance(&translator->hot, (const void *)address, after);
        emit_bytes(&translator->hot, instruction->bytes + instruction->layout.address_end, after);
    } else if (instruction->is_lea && instruction->layout.encoding == ENCODING_REX &&
               instruction->bytes[instruction->layout.prefixes_end] & REX_WIDE) {
        emit_constant(&translator->hot, instruction->register_operand, address);
    } else {
        enum gpr spare = redirect_spare_register(instruction);
        builder_borrow(builder, spare);
        emit_constant(&translator->hot, spare, address);
        note_copy(builder);
        translator->hot.at += redirect_copy(instruction, spare, translator->hot.at);
    }
}

void builder_copy(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    builder_ready(builder);
    if (instruction->is_relative) {
        copy_relative(builder);
    } else {
        note_copy(builder);
        emit_bytes(&builder->translator->hot, instruction->bytes, instruction->length);
    }
    builder->has_saved_flags &= !instruction->sets_arithmetic_flags;
}
