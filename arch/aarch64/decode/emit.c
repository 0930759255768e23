#include "arch/aarch64/decode/emit.h"

void emit(struct code *code, uint32_t word)
{
    memcpy(code->at, &word, sizeof word);
    code->at += sizeof word;
}

void emit_with_registers(struct code *code, uint32_t operation, enum gpr to, enum gpr left,
                         enum gpr right)
{
    emit(code, operation | right << FIELD_M | left << FIELD_N | to);
}

void emit_move(struct code *code, enum gpr to, enum gpr from)
{
    emit_with_registers(code, OP_OR, to, GPR_ZERO, from);
}

void emit_constant(struct code *code, enum gpr to, uint64_t value)
{
    const uint32_t movz = 0xd2800000, movk = 0xf2800000;
    emit(code, movz | (uint16_t)value << 5 | to);
    for (unsigned part = 1; part < 4; part++)
        if ((uint16_t)(value >> 16 * part))
            emit(code, movk | part << 21 | (uint16_t)(value >> 16 * part) << 5 | to);
}

void emit_add_number(struct code *code, enum gpr to, enum gpr from, int64_t number)
{
    const uint32_t operation = number < 0 ? 0xd1000000 : 0x91000000, shifted = 1 << 22;
    uint32_t amount = number < 0 ? -number : number;
    emit(code, operation | bits_of(amount, 0, 12) << 10 | from << FIELD_N | to);
    if (bits_of(amount, 12, 12))
        emit(code, operation | shifted | bits_of(amount, 12, 12) << 10 | to << FIELD_N | to);
}

void emit_transfer(struct code *code, enum transfer how, enum gpr reg, enum gpr base, size_t offset)
{
    emit(code, how | offset >> bits_of(how, 30, 2) << 10 | base << FIELD_N | reg);
}

void aim_branch(uint8_t *place, const uint8_t *target)
{
    uint32_t word;
    memcpy(&word, place, sizeof word);
    bool is_jump = (word & 0x7c000000) == ALWAYS, tests_bit = (word & 0x7e000000) == 0x36000000;
    unsigned lowest = is_jump ? 0 : 5, count = is_jump ? 26 : tests_bit ? 14 : 19;
    word ^= bits_of(word >> lowest ^ (target - place) / INSTRUCTION_SIZE, 0, count) << lowest;
    memcpy(place, &word, sizeof word);
}

uint8_t *emit_branch(struct code *code, uint32_t branch, const uint8_t *target)
{
    uint8_t *place = code->at;
    emit(code, branch);
    aim_branch(place, target);
    return place;
}

static uint32_t load_for_literal(uint32_t word)
{
    static const uint32_t LOADS[2][3] = {{LOAD_32, LOAD_64, 0xb9800000},
                                         {0xbd400000, 0xfd400000, 0x3dc00000}};
    return LOADS[bit_of(word, 26)][bits_of(word, 30, 2) % 3] | register_in(word, FIELD_T);
}

void emit_redirected(struct code *code, const struct instruction *instruction, enum gpr spare)
{
    const struct memory_operand *operand = &instruction->operand;
    uint32_t word = instruction->word;
    if (instruction->memory == MEMORY_LITERAL)
        word = load_for_literal(word);
    emit(code, (word & ~(31U << operand->base_field)) | spare << operand->base_field);
    if (operand->step) {
        emit_add_number(code, spare, spare, -operand->step);
        emit_add_number(code, operand->base, operand->base, operand->step);
    } else if (operand->step_register != GPR_NONE) {
        emit_with_registers(code, OP_SUBTRACT, spare, spare, operand->step_register);
        emit_with_registers(code, OP_ADD, operand->base, operand->base, operand->step_register);
    }
}
