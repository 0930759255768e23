/* The memory operands, with Zydis's account of them corrected to what the processor does. */
#include "arch/x86_64/decode/zydis.h"

static bool ignores_its_address(const ZydisDecodedInstruction *info)
{
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
        return true;
    default:
        return info->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E12NP;
    }
}

static enum addressing addressing_of(const ZydisDecodedOperand *operand)
{
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_NONE)
        return ADDRESSING_IMPLIED;
    if (operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM)
        return ADDRESSING_ABSOLUTE;
    bool relative =
        operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;
    return relative ? ADDRESSING_RELATIVE : ADDRESSING_MODRM;
}

static struct memory_operand convert(const struct instruction *instruction,
                                     const ZydisDecodedInstruction *info,
                                     const ZydisDecodedOperand *operand)
{
    bool indexed = operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    struct memory_operand memory = {
        .displacement = operand->mem.disp.value,
        .size = operand->size / 8,
        .base = zydis_gpr(operand->mem.base),
        .index = indexed ? ZydisRegisterGetId(operand->mem.index) : zydis_gpr(operand->mem.index),
        .scale = operand->mem.scale,
        .segment = operand->mem.segment == ZYDIS_REGISTER_FS   ? SEGMENT_FS
                   : operand->mem.segment == ZYDIS_REGISTER_GS ? SEGMENT_GS
                                                               : SEGMENT_FLAT,
        .addressing = addressing_of(operand),
        .reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .short_address = info->address_width == 32,
    };
    if (memory.addressing == ADDRESSING_RELATIVE)
        memory.displacement += instruction_end(instruction);
    return memory;
}

static void correct(struct memory_operand *memory, const ZydisDecodedInstruction *info)
{
    bool implied = memory->addressing == ADDRESSING_IMPLIED;
    if (implied && (memory->base == GPR_RSP || memory->base == GPR_RBP)) {
        memory->short_address = false;
        memory->segment = SEGMENT_FLAT;
        if (memory->writes)
            memory->displacement = -memory->size;
    }
    /* `pop` works out where to store after it has moved the stack pointer. */
    if (!implied && info->mnemonic == ZYDIS_MNEMONIC_POP && memory->base == GPR_RSP)
        memory->displacement += memory->size;
    /* `xsave` reads its header only to keep the bits that it does not write. */
    if (info->meta.category == ZYDIS_CATEGORY_XSAVE ||
        info->meta.category == ZYDIS_CATEGORY_XSAVEOPT)
        memory->reads = !memory->writes;
    if (info->mnemonic == ZYDIS_MNEMONIC_MOVSXD && info->operand_width == 16)
        memory->size = processor_is_intel() ? 2 : 4;
    if (info->mnemonic == ZYDIS_MNEMONIC_CLFLUSH || info->mnemonic == ZYDIS_MNEMONIC_CLFLUSHOPT ||
        info->mnemonic == ZYDIS_MNEMONIC_CLWB) {
        memory->size = 1;
        memory->reads = false;
    }
    /* The index of a tile load or store is the distance between rows, so only its base can move. */
    if (memory->size == 0) {
        memory->size = 1;
        memory->index = GPR_NONE;
        memory->addressing = ADDRESSING_IMPLIED;
    }
}

static void note_data_register(struct instruction *instruction, ZydisRegister reg)
{
    enum gpr gpr = zydis_gpr(reg);
    if (gpr != GPR_NONE)
        instruction->data_registers |= 1 << gpr;
}

static void add_operand(struct instruction *instruction, const struct zydis_instruction *decoded,
                        const ZydisDecodedOperand *operand)
{
    struct memory_operand memory = convert(instruction, &decoded->info, operand);
    if (memory.addressing == ADDRESSING_RELATIVE)
        instruction->is_relative = true;
    if (memory.addressing == ADDRESSING_IMPLIED)
        note_data_register(instruction, operand->mem.base);

    bool accessed =
        operand->mem.type == ZYDIS_MEMOP_TYPE_MEM || operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    if (!accessed || ignores_its_address(&decoded->info)) {
        instruction->operands[0] = memory;
        return;
    }
    if (instruction->operand_count == INSTRUCTION_MAX_OPERANDS)
        return;
    correct(&memory, &decoded->info);
    instruction->operands[instruction->operand_count++] = memory;
    if (instruction->operand_count == 1)
        describe_lanes(instruction, decoded, operand);
}

void describe_operands(struct instruction *instruction, const struct zydis_instruction *decoded)
{
    FOR_EACH_IN(operand, decoded->operands, decoded->info.operand_count) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            note_data_register(instruction, operand->reg.value);
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_operand(instruction, decoded, operand);
    }
    if (decoded->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        instruction->register_operand = zydis_gpr(decoded->operands[0].reg.value);
}
