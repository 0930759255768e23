#include "analyzer/inventory/decoder.h"

enum {
    RAX = 0,
    RDI = 7,
    KEPT_BY_CALLS = 0xf028,     /* rbx, rbp and r12 to r15 */
    CHANGED_BY_KERNEL = 0x0803, /* rax, rcx and r11 */
    LEGACY_SYSTEM_CALL = 0x80,
};

// clang-format off
#define LETTERED(x) {X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, X86_REG_##x##H}
#define NAMED(x) {X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L}
#define NUMBERED(n) {X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B}
// clang-format on

static const x86_reg REGISTER_NAMES[][5] = {
    LETTERED(A),  LETTERED(C),  LETTERED(D),  LETTERED(B),  NAMED(SP),    NAMED(BP),
    NAMED(SI),    NAMED(DI),    NUMBERED(8),  NUMBERED(9),  NUMBERED(10), NUMBERED(11),
    NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
};

static int index_of(unsigned reg)
{
    for (size_t index = 0; reg != X86_REG_INVALID && index < G_N_ELEMENTS(REGISTER_NAMES); index++)
        for (size_t name = 0; name < G_N_ELEMENTS(*REGISTER_NAMES); name++)
            if (REGISTER_NAMES[index][name] == reg)
                return index;
    return -1;
}

static uint64_t target_of(const struct decoder *decoder, bool is_transfer)
{
    const cs_insn *instruction = decoder->instruction;
    const cs_x86 *detail = &instruction->detail->x86;
    bool may_be_address =
        is_transfer || (decoder->has_fixed_addresses && instruction->id == X86_INS_MOV);
    for (int i = detail->op_count - 1; i >= 0; i--) {
        const cs_x86_op *operand = &detail->operands[i];
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return instruction->address + instruction->size + operand->mem.disp;
        if (operand->type == X86_OP_IMM && may_be_address)
            return operand->imm;
    }
    return 0;
}

/* Whether the instruction gives a whole register a known value. */
static bool assigns(const struct decoder *decoder, uint64_t *value)
{
    const cs_x86 *detail = &decoder->instruction->detail->x86;
    const cs_x86_op *to = &detail->operands[0], *from = &detail->operands[1];
    if (detail->op_count != 2 || to->type != X86_OP_REG || to->size < sizeof(uint32_t))
        return false;
    if (decoder->instruction->id == X86_INS_XOR) {
        *value = 0;
        return from->type == X86_OP_REG && from->reg == to->reg;
    }
    if (decoder->instruction->id != X86_INS_MOV || from->type == X86_OP_MEM)
        return false;
    if (from->type == X86_OP_REG)
        return decoder_value(decoder, index_of(from->reg), value);
    *value = from->imm;
    return true;
}

static void interpret(struct decoder *decoder, struct effect *effect)
{
    const cs_insn *instruction = decoder->instruction;
    const cs_x86_op *first = &instruction->detail->x86.operands[0];
    unsigned id = instruction->id;
    effect->is_transfer = id == X86_INS_CALL || decoder_at_jump(decoder);
    effect->is_landing_pad = id == X86_INS_ENDBR64;
    effect->target = target_of(decoder, effect->is_transfer);
    /* int 0x80 has the 32-bit numbers, so its call counts as unknown. */
    effect->is_system_call =
        id == X86_INS_SYSCALL || (id == X86_INS_INT && (uint8_t)first->imm == LEGACY_SYSTEM_CALL);
    effect->has_number = id != X86_INS_INT &&
                         decoder_value(decoder, id == X86_INS_SYSCALL ? RAX : RDI, &effect->number);

    uint64_t value;
    if (assigns(decoder, &value))
        decoder_set_value(decoder, index_of(first->reg), value);
    else if (id == X86_INS_JMP || id == X86_INS_RET)
        decoder->known = 0;
    else if (id == X86_INS_CALL)
        decoder->known &= KEPT_BY_CALLS;
    else if (effect->is_system_call)
        decoder->known &= ~CHANGED_BY_KERNEL;
    else
        decoder_forget_written(decoder, index_of);
}

static size_t operand_size(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, memory = modrm & 7;
    if (mode == 3)
        return 1;
    bool has_sib = memory == 4, has_no_base = mode == 0 && (has_sib ? sib & 7 : memory) == 5;
    return 1 + has_sib + (mode == 2 || has_no_base ? 4 : mode);
}

/* Capstone 4 lacks many VEX and EVEX forms. Their size follows from their first bytes, and losing
 * step there could make a system call out of a displacement. */
static size_t undecoded_size(const uint8_t *code, size_t size)
{
    size_t prefix = code[0] == 0xc5 ? 2 : code[0] == 0xc4 ? 3 : code[0] == 0x62 ? 4 : 0;
    if (!prefix || size < prefix + 2)
        return 1;
    unsigned map = prefix == 2 ? 1 : code[1] & 7;
    uint8_t opcode = code[prefix];
    bool has_immediate =
        map == 3 || (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
                                  (opcode >= 0xc4 && opcode <= 0xc6)));
    uint8_t sib = size > prefix + 2 ? code[prefix + 2] : 0;
    return prefix + 1 + operand_size(code[prefix + 1], sib) + has_immediate;
}

const struct architecture x86_64_architecture = {
    "x86-64", EM_X86_64, CS_ARCH_X86, CS_MODE_64, interpret, undecoded_size,
};
