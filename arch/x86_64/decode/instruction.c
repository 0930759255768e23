#include "arch/x86_64/decode/zydis.h"

#include <cpuid.h>

/* Asked only for the few instructions that need it: a virtual machine is slow over cpuid. */
bool processor_is_intel(void)
{
    static unsigned maker;
    unsigned known = __atomic_load_n(&maker, __ATOMIC_RELAXED);
    if (!known) {
        __get_cpuid_max(0, &known);
        __atomic_store_n(&maker, known, __ATOMIC_RELAXED);
    }
    return known == signature_INTEL_ebx;
}

enum gpr zydis_gpr(ZydisRegister reg)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    bool general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return general ? (enum gpr)(whole - ZYDIS_REGISTER_RAX) : GPR_NONE;
}

static enum encoding encoding_of(const ZydisDecodedInstruction *info)
{
    if (info->attributes & ZYDIS_ATTRIB_HAS_VEX)
        return info->raw.vex.size == 2 ? ENCODING_VEX2 : ENCODING_VEX3;
    if (info->attributes & (ZYDIS_ATTRIB_HAS_EVEX | ZYDIS_ATTRIB_HAS_XOP))
        return ENCODING_VEX3;
    return info->attributes & ZYDIS_ATTRIB_HAS_REX ? ENCODING_REX : ENCODING_LEGACY;
}

static struct instruction_layout layout_of(const ZydisDecodedInstruction *info)
{
    enum encoding encoding = encoding_of(info);
    bool has_sib = info->attributes & ZYDIS_ATTRIB_HAS_SIB;
    return (struct instruction_layout){
        .encoding = encoding,
        .prefixes_end = encoding == ENCODING_REX ? info->raw.rex.offset : info->raw.prefix_count,
        .modrm = info->raw.modrm.offset,
        .address_end = info->raw.modrm.offset + 1 + has_sib + info->raw.disp.size / 8,
    };
}

static bool sets_arithmetic_flags(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_TEST:
        return true;
    default:
        return false;
    }
}

/* On an instruction that compares nothing, processors take `repne` as `rep`. */
static enum repeat repeat_of(const ZydisDecodedInstruction *info)
{
    const uint64_t any = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    if (info->meta.category != ZYDIS_CATEGORY_STRINGOP || !(info->attributes & any))
        return REPEAT_NONE;
    if (!(info->cpu_flags->modified & ZYDIS_CPUFLAG_ZF))
        return REPEAT_COUNTED;
    return info->attributes & ZYDIS_ATTRIB_HAS_REPNE ? REPEAT_WHILE_DIFFERENT : REPEAT_WHILE_EQUAL;
}

enum decode_result instruction_decode(struct instruction *instruction, uint64_t address,
                                      const void *bytes, size_t size)
{
    ZydisDecoder decoder;
    struct zydis_instruction decoded;
    const ZydisDecodedInstruction *info = &decoded.info;
    if (size == 0)
        return DECODE_CUT_SHORT;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* No current kernel enables MPX, so its instructions are no-ops. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.info, decoded.operands);
    if (ZYAN_FAILED(status) || info->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX)
        return status == ZYDIS_STATUS_NO_MORE_DATA ? DECODE_CUT_SHORT : DECODE_INVALID;

    *instruction = (struct instruction){
        .address = address,
        .length = info->length,
        .opcode = info->opcode,
        .repeat = repeat_of(info),
        .register_operand = GPR_NONE,
        .sets_arithmetic_flags = sets_arithmetic_flags(info->mnemonic),
        .layout = layout_of(info),
    };
    memcpy(instruction->bytes, bytes, info->length);
    describe_operands(instruction, &decoded);
    describe_arithmetic(instruction, &decoded);
    describe_flow(instruction, &decoded);
    return DECODE_DONE;
}
