#include "arch/x86_64/decode/emit.h"

enum {
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_ADDRESS_SIZE = 0x67,
    REX_MASK = 0xf0,
    REX = 0x40,
    REX_INDEX_AND_BASE = 0x03,
    VEX_INVERTED_INDEX_AND_BASE = 0x60,
    MODRM_REG_FIELD = 0x38,
    MOV_LOAD = 0x8a,
    MOV_STORE = 0x88,
};

/*
 * Only the first eight will do: the others need a REX prefix, which would turn AH into SPL. One
 * outside the address is better, as the program's next instructions are less likely to wait for it.
 */
enum gpr redirect_spare_register(const struct instruction *instruction)
{
    static const uint8_t candidates[] = {GPR_RBX, GPR_RSI, GPR_RDI, GPR_RCX, GPR_RDX};
    const struct memory_operand *operand = &instruction->operands[0];
    enum gpr spare = GPR_NONE;
    for (size_t i = 0; i < sizeof candidates; i++) {
        if (instruction->data_registers >> candidates[i] & 1)
            continue;
        spare = candidates[i];
        if (spare != operand->base && spare != operand->index)
            break;
    }
    return spare;
}

/* A REX byte among the legacy prefixes is ignored, and must not come to stand last. */
static size_t copy_prefixes(const struct instruction *instruction, uint8_t *copy)
{
    size_t length = 0;
    for (size_t i = 0; i < instruction->layout.prefixes_end; i++) {
        uint8_t prefix = instruction->bytes[i];
        if (prefix != PREFIX_FS && prefix != PREFIX_GS && prefix != PREFIX_ADDRESS_SIZE &&
            (prefix & REX_MASK) != REX)
            copy[length++] = prefix;
    }
    return length;
}

static uint8_t *copy_bytes(const struct instruction *instruction, size_t from, size_t to,
                           uint8_t *copy)
{
    memcpy(copy, instruction->bytes + from, to - from);
    return copy + (to - from);
}

size_t redirect_copy(const struct instruction *instruction, enum gpr spare,
                     uint8_t copy[INSTRUCTION_MAX_LENGTH])
{
    const struct instruction_layout *layout = &instruction->layout;
    enum addressing addressing = instruction->operands[0].addressing;
    uint8_t *start = copy + copy_prefixes(instruction, copy), *end;
    if (addressing == ADDRESSING_IMPLIED)
        return copy_bytes(instruction, layout->prefixes_end, instruction->length, start) - copy;

    if (addressing == ADDRESSING_ABSOLUTE) {
        end = start;
        if (layout->encoding == ENCODING_REX)
            *end++ = instruction->bytes[layout->prefixes_end] & (REX | 0x08);
        *end++ =
            (instruction->operands[0].reads ? MOV_LOAD : MOV_STORE) | (instruction->opcode & 1);
        *end++ = spare;
        return end - copy;
    }

    end = copy_bytes(instruction, layout->prefixes_end, layout->modrm, start);
    if (layout->encoding == ENCODING_REX)
        start[0] &= ~REX_INDEX_AND_BASE;
    if (layout->encoding == ENCODING_VEX3)
        start[1] |= VEX_INVERTED_INDEX_AND_BASE;
    *end++ = (instruction->bytes[layout->modrm] & MODRM_REG_FIELD) | spare;
    return copy_bytes(instruction, layout->address_end, instruction->length, end) - copy;
}
