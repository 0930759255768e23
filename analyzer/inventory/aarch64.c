#include "analyzer/inventory/decoder.h"

enum {
    X0 = 0,
    X8 = 8,
    KEPT_BY_CALLS = 0x1ff80000, /* x19 to x28 */
    INSTRUCTION_SIZE = 4,
};

static int index_of(unsigned reg)
{
    if (reg >= ARM64_REG_X0 && reg <= ARM64_REG_X28)
        return reg - ARM64_REG_X0;
    return reg >= ARM64_REG_W0 && reg <= ARM64_REG_W28 ? (int)(reg - ARM64_REG_W0) : -1;
}

static uint64_t immediate_of(const cs_arm64_op *operand)
{
    return (uint64_t)operand->imm << (operand->shift.type == ARM64_SFT_LSL ? operand->shift.value
                                                                           : 0);
}

/* Whether the instruction gives its first operand a known value. */
static bool assigns(const struct decoder *decoder, uint64_t *value)
{
    const cs_arm64 *detail = &decoder->instruction->detail->arm64;
    const cs_arm64_op *from = &detail->operands[1], *last = &detail->operands[2];
    if (detail->op_count < 2 || detail->operands[0].type != ARM64_OP_REG)
        return false;
    switch (decoder->instruction->id) {
    case ARM64_INS_ADR:
    case ARM64_INS_ADRP:
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
        if (from->type == ARM64_OP_REG)
            return decoder_value(decoder, index_of(from->reg), value);
        *value = immediate_of(from);
        return from->type == ARM64_OP_IMM;
    case ARM64_INS_ADD:
    case ARM64_INS_ORR:
        if (detail->op_count != 3 || last->type != ARM64_OP_IMM)
            return false;
        *value = 0;
        bool is_known = decoder->instruction->id == ARM64_INS_ORR
                            ? from->reg == ARM64_REG_WZR || from->reg == ARM64_REG_XZR
                            : decoder_value(decoder, index_of(from->reg), value);
        *value += immediate_of(last);
        return is_known;
    default:
        return false;
    }
}

static uint64_t target_of(const struct decoder *decoder, bool is_transfer)
{
    const cs_arm64 *detail = &decoder->instruction->detail->arm64;
    if (!detail->op_count)
        return 0;
    const cs_arm64_op *last = &detail->operands[detail->op_count - 1];
    unsigned id = decoder->instruction->id;
    uint64_t address;
    if (is_transfer)
        return last->type == ARM64_OP_IMM ? last->imm : 0;
    if (id == ARM64_INS_LDR && last->type == ARM64_OP_MEM && !last->mem.index)
        return decoder_value(decoder, index_of(last->mem.base), &address) ? address + last->mem.disp
                                                                          : 0;
    return (id == ARM64_INS_ADD || id == ARM64_INS_ADR) && assigns(decoder, &address) ? address : 0;
}

/* Capstone 4 shows bti as one hint among others. */
static bool is_branch_target(const uint8_t *code)
{
    return (code[0] & 0x3f) == 0x1f && code[1] == 0x24 && code[2] == 0x03 && code[3] == 0xd5;
}

static void interpret(struct decoder *decoder, struct effect *effect)
{
    const cs_insn *instruction = decoder->instruction;
    const cs_arm64 *detail = &instruction->detail->arm64;
    unsigned id = instruction->id;
    bool is_call = id == ARM64_INS_BL || id == ARM64_INS_BLR;
    effect->is_transfer = is_call || decoder_at_jump(decoder);
    effect->is_landing_pad = is_branch_target(instruction->bytes);
    effect->target = target_of(decoder, effect->is_transfer);
    effect->is_system_call = id == ARM64_INS_SVC;
    effect->has_number = decoder_value(decoder, effect->is_system_call ? X8 : X0, &effect->number);

    bool is_unconditional = detail->cc == ARM64_CC_INVALID || detail->cc == ARM64_CC_AL;
    uint64_t value;
    if (assigns(decoder, &value))
        decoder_set_value(decoder, index_of(detail->operands[0].reg), value);
    else if (id == ARM64_INS_RET || id == ARM64_INS_BR || (id == ARM64_INS_B && is_unconditional))
        decoder->known = 0;
    else if (is_call)
        decoder->known &= KEPT_BY_CALLS;
    else if (effect->is_system_call)
        decoder->known &= ~(1U << X0);
    else
        decoder_forget_written(decoder, index_of);
}

static size_t undecoded_size(UNUSED const uint8_t *code, UNUSED size_t size)
{
    return INSTRUCTION_SIZE;
}

const struct architecture aarch64_architecture = {
    "AArch64", EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM, interpret, undecoded_size,
};
