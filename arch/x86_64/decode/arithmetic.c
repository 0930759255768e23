/* What an instruction does to the general registers and the flags. */
#include "arch/x86_64/decode/zydis.h"

/* What answers these, such as a hypervisor, may use any register. */
static bool may_do_anything(const ZydisDecodedInstruction *info)
{
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_PADLOCK:
        return true;
    default:
        return false;
    }
}

static uint16_t bit_of(ZydisRegister reg)
{
    return gpr_bit(zydis_gpr(reg));
}

static void describe_uses(struct instruction *instruction, const struct zydis_instruction *decoded)
{
    const ZydisAccessedFlags *flags = decoded->info.cpu_flags;
    instruction->uses_flags =
        flags->tested | flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    FOR_EACH_IN(operand, decoded->operands, decoded->info.operand_count) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            instruction->uses_flags |= operand->reg.value == ZYDIS_REGISTER_RFLAGS;
            if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                instruction->written_registers |= bit_of(operand->reg.value);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            instruction->used_registers |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
            if (operand->encoding == ZYDIS_OPERAND_ENCODING_NONE)
                instruction->written_registers |= bit_of(operand->mem.base);
        }
    }
    instruction->used_registers |= instruction->data_registers;
    if (may_do_anything(&decoded->info)) {
        instruction->used_registers = instruction->written_registers = UINT16_MAX;
        instruction->uses_flags = true;
    }
}

/* Adds a register or an immediate, times `factor`. */
static bool add_term(struct sum *sum, const ZydisDecodedOperand *operand, int64_t factor)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        sum->constant = operand->imm.value.u * factor;
        return true;
    }
    sum->index =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? zydis_gpr(operand->reg.value) : GPR_NONE;
    sum->scale = factor;
    return sum->index != GPR_NONE;
}

static bool describe_sum(struct sum *sum, const struct instruction *instruction,
                         const struct zydis_instruction *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        sum->is_narrow = true;
        return add_term(sum, &operands[1], 1);
    case ZYDIS_MNEMONIC_MOV:
        return add_term(sum, &operands[1], 1);
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        sum->base = instruction->register_operand;
        return add_term(sum, &operands[1], mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        sum->base = instruction->register_operand;
        sum->constant = mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
        return true;
    case ZYDIS_MNEMONIC_SHL:
        return operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[1].imm.value.u < 31 &&
               add_term(sum, &operands[0], 1 << operands[1].imm.value.u);
    case ZYDIS_MNEMONIC_IMUL:
        return decoded->info.operand_count_visible == 3 &&
               add_term(sum, &operands[1], operands[2].imm.value.s);
    case ZYDIS_MNEMONIC_LEA:
        *sum = address_sum(&instruction->operands[0]);
        return !instruction->operands[0].short_address;
    default:
        return false;
    }
}

void describe_arithmetic(struct instruction *instruction, const struct zydis_instruction *decoded)
{
    struct sum *sum = &instruction->sum;
    size_t bits = decoded->operands[0].size;
    describe_uses(instruction, decoded);
    *sum = (struct sum){.base = GPR_NONE, .index = GPR_NONE};
    instruction->is_sum = instruction->register_operand != GPR_NONE && bits >= 32 &&
                          describe_sum(sum, instruction, decoded);
    sum->is_narrow |= bits == 32;
}
