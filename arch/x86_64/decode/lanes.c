/* Which parts of its memory operand an instruction accesses. */
#include "arch/x86_64/decode/zydis.h"

static unsigned register_number(const struct zydis_instruction *decoded, size_t operand)
{
    return ZydisRegisterGetId(decoded->operands[operand].reg.value);
}

/* In the other classes, such as permutations, the mask picks results and all of memory is read. */
static bool mask_applies_to_memory(const ZydisDecodedInstruction *info)
{
    /* Zydis 4.0 has these in the wrong class. */
    if (info->mnemonic == ZYDIS_MNEMONIC_VCVTNE2PS2BF16 ||
        info->mnemonic == ZYDIS_MNEMONIC_VDBPSADBW ||
        info->mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEQB ||
        info->mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB)
        return false;
    switch (info->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1:
    case ZYDIS_EXCEPTION_CLASS_E2:
    case ZYDIS_EXCEPTION_CLASS_E3:
    case ZYDIS_EXCEPTION_CLASS_E4:
    case ZYDIS_EXCEPTION_CLASS_E5:
    case ZYDIS_EXCEPTION_CLASS_E6:
    case ZYDIS_EXCEPTION_CLASS_E10:
    case ZYDIS_EXCEPTION_CLASS_E11:
        return true;
    default:
        return false;
    }
}

/* How many lanes a broadcast fills, or 0. */
static unsigned broadcast_lanes(ZydisBroadcastMode mode)
{
    static const uint8_t filled[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {
        [ZYDIS_BROADCAST_MODE_1_TO_2] = 2,   [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
        [ZYDIS_BROADCAST_MODE_1_TO_8] = 8,   [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
        [ZYDIS_BROADCAST_MODE_1_TO_32] = 32, [ZYDIS_BROADCAST_MODE_1_TO_64] = 64,
        [ZYDIS_BROADCAST_MODE_2_TO_4] = 4,   [ZYDIS_BROADCAST_MODE_2_TO_8] = 8,
        [ZYDIS_BROADCAST_MODE_2_TO_16] = 16, [ZYDIS_BROADCAST_MODE_4_TO_8] = 8,
        [ZYDIS_BROADCAST_MODE_4_TO_16] = 16, [ZYDIS_BROADCAST_MODE_8_TO_16] = 16,
    };
    return filled[mode];
}

static struct lanes under_opmask(const ZydisDecodedInstruction *info,
                                 const ZydisDecodedOperand *memory)
{
    bool packed = info->meta.category == ZYDIS_CATEGORY_EXPAND ||
                  info->meta.category == ZYDIS_CATEGORY_COMPRESS;
    unsigned filled = broadcast_lanes(info->avx.broadcast.mode);
    return (struct lanes){
        .rule = packed ? LANES_PACKED : LANES_MASKED,
        .size = memory->element_size / 8,
        .count = memory->element_count,
        .mask_bits = filled ? filled : memory->element_count,
        .mask_source = MASK_OPMASK,
        .mask_register = ZydisRegisterGetId(info->avx.mask.reg),
    };
}

static struct lanes under_signs(const struct zydis_instruction *decoded, unsigned size,
                                const ZydisDecodedOperand *memory, enum mask_source source)
{
    return (struct lanes){
        .rule = LANES_MASKED,
        .size = size,
        .count = memory->size / 8 / size,
        .mask_bits = memory->size / 8 / size,
        .mask_source = source,
        .mask_register = register_number(decoded, 1),
    };
}

/* Each opcode of these comes as a pair: even for indexes of 4 bytes, odd for 8. */
static struct lanes indexed(const struct zydis_instruction *decoded,
                            const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    bool evex = info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    unsigned size = memory->size / 8, index_size = info->opcode & 1 ? 8 : 4;
    unsigned count = info->avx.vector_length / 8 / (size > index_size ? size : index_size);
    return (struct lanes){
        .rule = LANES_INDEXED,
        .size = size,
        .count = count,
        .mask_bits = count,
        .mask_source = evex ? MASK_OPMASK : MASK_VECTOR_SIGNS,
        .mask_register = register_number(decoded, evex ? 1 : 2),
        .index_size = index_size,
        .data_register = register_number(decoded, memory == decoded->operands ? 2 : 0),
    };
}

static struct lanes by_mnemonic(const struct zydis_instruction *decoded,
                                const ZydisDecodedOperand *memory)
{
    const ZydisDecodedOperand *second = &decoded->operands[1];
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
        return under_signs(decoded, 4, memory, MASK_VECTOR_SIGNS);
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return under_signs(decoded, 8, memory, MASK_VECTOR_SIGNS);
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        return under_signs(decoded, 1, memory, MASK_VECTOR_SIGNS);
    case ZYDIS_MNEMONIC_MASKMOVQ:
        return under_signs(decoded, 1, memory, MASK_MMX_SIGNS);
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        if (second->type != ZYDIS_OPERAND_TYPE_REGISTER)
            break;
        return (struct lanes){.rule = LANES_BIT_TEST,
                              .data_register = zydis_gpr(second->reg.value)};
    case ZYDIS_MNEMONIC_XLAT:
        return (struct lanes){.rule = LANES_TABLE};
    default:
        break;
    }
    return (struct lanes){.rule = LANES_ALL};
}

void describe_lanes(struct instruction *instruction, const struct zydis_instruction *decoded,
                    const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    bool masked = info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
                  info->avx.mask.mode != ZYDIS_MASK_MODE_DISABLED;
    if (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        instruction->lanes = indexed(decoded, memory);
    else if (masked && mask_applies_to_memory(info))
        instruction->lanes = under_opmask(info, memory);
    else if (memory->size == 0 || info->meta.category == ZYDIS_CATEGORY_XSAVE ||
             info->meta.category == ZYDIS_CATEGORY_XSAVEOPT)
        instruction->lanes.rule = LANES_UNKNOWN;
    else
        instruction->lanes = by_mnemonic(decoded, memory);
}
