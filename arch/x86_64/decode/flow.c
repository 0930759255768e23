/* Where an instruction goes next, and whether a copy of it elsewhere would do the same. */
#include "arch/x86_64/decode/zydis.h"

static bool must_run_in_place(const struct zydis_instruction *decoded)
{
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_STD:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_WRFSBASE:
    case ZYDIS_MNEMONIC_WRPKRU:
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_XABORT:
        return true;
    default:
        break;
    }
    if (decoded->info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
        return true;
    FOR_EACH_IN(operand, decoded->operands, decoded->info.operand_count) {
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
        if (class == ZYDIS_REGCLASS_IP || class == ZYDIS_REGCLASS_SEGMENT)
            return true;
    }
    return false;
}

/* Intel and AMD disagree on what an operand-size prefix does to a branch, unless REX.W follows. */
static bool is_ordinary_branch(const ZydisDecodedInstruction *info)
{
    bool resized = (info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !info->raw.rex.W;
    return !resized && (info->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
                        info->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR);
}

static enum flow flow_of(const struct zydis_instruction *decoded)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    bool direct = info->raw.imm[0].is_relative;
    if (!is_ordinary_branch(info) || info->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
        return must_run_in_place(decoded) ? FLOW_IN_PLACE : FLOW_NEXT;
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return (info->opcode & 0xfc) == 0xe0 ? FLOW_COUNTER_BRANCH : FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_IN_PLACE;
    }
}

static enum stack_form stack_form_of(const struct instruction *instruction,
                                     const ZydisDecodedInstruction *info)
{
    bool of_register = instruction->register_operand != GPR_NONE;
    if (info->operand_width != 64)
        return STACK_FORM_NONE;
    if (info->mnemonic == ZYDIS_MNEMONIC_PUSH && of_register)
        return STACK_FORM_PUSH_REGISTER;
    if (info->mnemonic == ZYDIS_MNEMONIC_POP && of_register)
        return STACK_FORM_POP_REGISTER;
    return info->mnemonic == ZYDIS_MNEMONIC_LEAVE ? STACK_FORM_LEAVE : STACK_FORM_NONE;
}

/* Far branches and the like can be neither redirected nor imitated, so their operands are moot. */
static bool is_out_of_reach(const struct instruction *instruction, ZydisMnemonic mnemonic)
{
    if (instruction->flow == FLOW_IN_PLACE)
        return mnemonic != ZYDIS_MNEMONIC_POPF && mnemonic != ZYDIS_MNEMONIC_POPFQ;
    return mnemonic == ZYDIS_MNEMONIC_ENTER ||
           (mnemonic == ZYDIS_MNEMONIC_LEAVE && instruction->stack_form == STACK_FORM_NONE);
}

void describe_flow(struct instruction *instruction, const struct zydis_instruction *decoded)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    instruction->flow = flow_of(decoded);
    instruction->stack_form = stack_form_of(instruction, info);
    if (info->raw.imm[0].is_relative)
        instruction->target = instruction_end(instruction) + info->raw.imm[0].value.s;
    if (instruction->flow == FLOW_RETURN)
        instruction->popped_bytes = info->raw.imm[0].value.u;
    instruction->is_lea = info->mnemonic == ZYDIS_MNEMONIC_LEA;
    if (is_out_of_reach(instruction, info->mnemonic))
        instruction->operand_count = 0;
}
