/* Loads and stores of general and NEON registers. */
#include "arch/aarch64/decode/instruction.h"

static bool is_for_vectors(uint32_t word)
{
    return bit_of(word, 26);
}

static unsigned size_field(uint32_t word)
{
    return bits_of(word, 30, 2);
}

static void load_or_store(struct instruction *instruction, uint32_t size)
{
    bool loads = bit_of(instruction->word, 22);
    set_operand(instruction, size, loads, !loads);
}

static void ordered(struct instruction *instruction, uint32_t word)
{
    load_or_store(instruction, 1 << size_field(word));
}

static void exclusive(struct instruction *instruction, uint32_t word)
{
    load_or_store(instruction, 1 << size_field(word) << bit_of(word, 21));
    instruction->memory = MEMORY_EXCLUSIVE;
}

static void atomic(struct instruction *instruction, uint32_t word)
{
    set_operand(instruction, 1 << size_field(word), true, true);
}

static void atomic_pair(struct instruction *instruction, uint32_t word)
{
    set_operand(instruction, 8 << size_field(word), true, true);
}

static void acquire(struct instruction *instruction, uint32_t word)
{
    set_operand(instruction, 1 << size_field(word), true, false);
}

static void literal(struct instruction *instruction, uint32_t word)
{
    unsigned kind = size_field(word);
    set_operand(instruction, 4 << (is_for_vectors(word) ? kind : kind & 1), true, false);
    instruction->memory = MEMORY_LITERAL;
    instruction->operand.base = GPR_NONE;
    instruction->operand.offset =
        instruction->address + signed_bits_of(word, 5, 19) * INSTRUCTION_SIZE;
}

/* Pairs and single registers both have these two bits. */
static void set_indexing(struct memory_operand *operand, unsigned mode, int64_t offset)
{
    const unsigned writes_back = 1, after = 1;
    operand->offset = mode == after ? 0 : offset;
    operand->step = mode & writes_back ? offset : 0;
}

static void pair(struct instruction *instruction, uint32_t word)
{
    uint32_t each = 4 << (is_for_vectors(word) ? size_field(word) : size_field(word) / 2);
    load_or_store(instruction, 2 * each);
    set_indexing(&instruction->operand, bits_of(word, 23, 2), signed_bits_of(word, 15, 7) * each);
}

/* Returns the logarithm of its size. */
static unsigned set_single(struct instruction *instruction, uint32_t word)
{
    unsigned kind = bits_of(word, 22, 2);
    unsigned scale = is_for_vectors(word) && kind >= 2 ? 4 : size_field(word);
    bool loads = is_for_vectors(word) ? kind & 1 : kind != 0;
    set_operand(instruction, 1 << scale, loads, !loads);
    return scale;
}

static void at_scaled_offset(struct instruction *instruction, uint32_t word)
{
    unsigned scale = set_single(instruction, word);
    instruction->operand.offset = bits_of(word, 10, 12) << scale;
}

static void at_signed_offset(struct instruction *instruction, uint32_t word)
{
    set_single(instruction, word);
    set_indexing(&instruction->operand, bits_of(word, 10, 2), signed_bits_of(word, 12, 9));
}

static void at_index(struct instruction *instruction, uint32_t word)
{
    struct memory_operand *operand = &instruction->operand;
    unsigned scale = set_single(instruction, word);
    operand->index = register_in(word, FIELD_M);
    operand->shift = bit_of(word, 12) ? scale : 0;
    operand->extension = bit_of(word, 13)   ? EXTEND_NONE
                         : bit_of(word, 15) ? EXTEND_SIGNED_WORD
                                            : EXTEND_UNSIGNED_WORD;
}

static void set_structures(struct instruction *instruction, uint32_t word, uint32_t size)
{
    load_or_store(instruction, size);
    if (!bit_of(word, 23))
        return;
    if (register_in(word, FIELD_M) == GPR_ZERO)
        instruction->operand.step = size;
    else
        instruction->operand.step_register = register_in(word, FIELD_M);
}

static void whole_structures(struct instruction *instruction, uint32_t word)
{
    static const uint8_t REGISTERS[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, 1, 2, [10] = 2};
    set_structures(instruction, word, REGISTERS[bits_of(word, 12, 4)] * (8 << bit_of(word, 30)));
}

static void one_structure(struct instruction *instruction, uint32_t word)
{
    const unsigned words_or_more = 2, replicated = 3;
    unsigned members = 2 * bit_of(word, 13) + bit_of(word, 21) + 1, scale = bits_of(word, 14, 2);
    if (scale == replicated)
        scale = bits_of(word, 10, 2);
    else if (scale == words_or_more)
        scale += bit_of(word, 10);
    set_structures(instruction, word, members << scale);
}

const struct encoding TRANSFER_ENCODINGS[] = {
    {0xbfa07c00, 0x08207c00, atomic_pair}, /* casp */
    {0x3fa07c00, 0x08a07c00, atomic},      /* cas */
    {0x3fa00000, 0x08000000, exclusive},
    {0xbfa00000, 0x88200000, exclusive},
    {0x3fa00000, 0x08800000, ordered},
    {0x3f200c00, 0x19000000, at_signed_offset}, /* ldapur, stlur */
    {0xff000000, 0xd8000000, decode_as_prefetch},
    {0x3b000000, 0x18000000, literal},
    {0xfe400000, 0x68000000, decode_as_unknown}, /* stgp */
    {0xfa000000, 0xe8000000, decode_as_unknown},
    {0x3a000000, 0x28000000, pair},
    {0x3f20fc00, 0x3820c000, acquire}, /* ldapr */
    {0x3f20fc00, 0x38208000, atomic},  /* swp */
    {0x3f208c00, 0x38200000, atomic},
    {0xffc00000, 0xf9800000, decode_as_prefetch},
    {0xffe00c00, 0xf8800000, decode_as_prefetch},
    {0xffe00c00, 0xf8a00800, decode_as_prefetch},
    {0x3b000000, 0x39000000, at_scaled_offset},
    {0x3b200000, 0x38000000, at_signed_offset},
    {0x3b200c00, 0x38200800, at_index},
    {0xbf200000, 0x0c000000, whole_structures},
    {0xbf000000, 0x0d000000, one_structure},
    {0, 0, decode_as_unknown},
};
