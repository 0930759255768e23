#include "arch/x86_64/decode/emit.h"

enum {
    REX_W = 0x48,
    MODRM_RELATIVE = 0x05,
    MODRM_SIB = 0x04,
    MODRM_SIB_AND_DISPLACEMENT = 0x84,
    MODRM_REGISTER = 0xc0,
    SIB_NO_INDEX = GPR_RSP,
    SIB_NO_BASE = GPR_RBP,
};

void emit_bytes(struct code *code, const void *bytes, size_t size)
{
    memcpy(code->at, bytes, size);
    code->at += size;
}

void emit_distance(struct code *code, const void *place, size_t immediate_size)
{
    int32_t distance = (const uint8_t *)place - (code->at + sizeof distance + immediate_size);
    emit_bytes(code, &distance, sizeof distance);
}

static uint8_t rex(unsigned reg, unsigned index, unsigned base)
{
    return REX_W | reg >> 3 << 2 | index >> 3 << 1 | base >> 3;
}

void emit_with_word(struct code *code, enum operation operation, enum gpr reg, const void *word)
{
    EMIT(code, rex(reg, 0, 0), operation, (reg & 7) << 3 | MODRM_RELATIVE);
    emit_distance(code, word, 0);
}

void emit_set_flag(struct code *code, bool *flag)
{
    EMIT(code, 0xc6, MODRM_RELATIVE);
    emit_distance(code, flag, sizeof *flag);
    EMIT(code, true);
}

void emit_set_number(struct code *code, uint32_t *place, uint32_t number)
{
    EMIT(code, 0xc7, MODRM_RELATIVE);
    emit_distance(code, place, sizeof number);
    emit_bytes(code, &number, sizeof number);
}

void emit_with_operand(struct code *code, enum operation operation, enum gpr reg,
                       const struct memory_operand *operand)
{
    bool based = operand->base != GPR_NONE, indexed = operand->index != GPR_NONE;
    unsigned base = based ? operand->base : SIB_NO_BASE;
    unsigned index = indexed ? operand->index : SIB_NO_INDEX;
    unsigned scale = indexed ? __builtin_ctz(operand->scale) : 0;
    int32_t displacement = operand->displacement;
    EMIT(code, rex(reg, index, base), operation,
         (reg & 7) << 3 | (based ? MODRM_SIB_AND_DISPLACEMENT : MODRM_SIB),
         scale << 6 | (index & 7) << 3 | (base & 7));
    emit_bytes(code, &displacement, sizeof displacement);
}

void emit_with_register(struct code *code, enum operation operation, enum gpr to, enum gpr from)
{
    EMIT(code, rex(to, 0, from), operation, MODRM_REGISTER | (to & 7) << 3 | (from & 7));
}

void emit_constant(struct code *code, enum gpr reg, uint64_t value)
{
    EMIT(code, rex(0, 0, reg), 0xb8 | (reg & 7));
    emit_bytes(code, &value, sizeof value);
}

uint8_t *emit_jump(struct code *code, enum condition condition, const void *target)
{
    if (condition == ALWAYS)
        EMIT(code, 0xe9);
    else
        EMIT(code, 0x0f, 0x80 | condition);
    uint8_t *place = code->at;
    emit_distance(code, target, 0);
    return place;
}

void retarget(uint8_t *place, const void *target)
{
    emit_distance(&(struct code){place}, target, 0);
}
