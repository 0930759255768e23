/* SVE's loads and stores. `lanes.count` holds the vector's length until the lanes are known. */
#include "arch/aarch64/decode/instruction.h"

static unsigned scale_in_memory(uint32_t word)
{
    return bits_of(word, 23, 2);
}

static bool is_store(uint32_t word)
{
    return bits_of(word, 29, 3) == 7;
}

static void set_lanes(struct instruction *instruction, enum lane_rule rule, unsigned size,
                      unsigned width)
{
    uint32_t word = instruction->word;
    unsigned count = instruction->lanes.count / width;
    instruction->lanes = (struct lanes){.rule = rule,
                                        .size = size,
                                        .width = width,
                                        .predicate = bits_of(word, 10, 3),
                                        .count = count,
                                        .addresses = GPR_NONE};
    set_operand(instruction, rule == LANES_BROADCAST ? size : size * count, !is_store(word),
                is_store(word));
}

static void whole_register(struct instruction *instruction, uint32_t word)
{
    bool is_vector = bit_of(word, 14);
    uint32_t size = is_vector ? instruction->lanes.count : instruction->lanes.count / 8;
    set_operand(instruction, size, !is_store(word), is_store(word));
    instruction->operand.offset = (signed_bits_of(word, 16, 6) * 8 + bits_of(word, 10, 3)) * size;
}

/* A load that extends a sign has both scales the other way round. */
static void set_typed_lanes(struct instruction *instruction, enum lane_rule rule,
                            unsigned in_memory, unsigned in_register)
{
    unsigned flip = in_memory > in_register ? 3 : 0;
    set_lanes(instruction, rule, 1 << (in_memory ^ flip), 1 << (in_register ^ flip));
    instruction->lanes.is_signed = flip;
}

static void broadcast(struct instruction *instruction, uint32_t word)
{
    set_typed_lanes(instruction, LANES_BROADCAST, scale_in_memory(word), bits_of(word, 13, 2));
    instruction->operand.offset = bits_of(word, 16, 6) * instruction->lanes.size;
}

static void add_index_or_offset(struct instruction *instruction, bool has_offset, unsigned shift)
{
    struct memory_operand *operand = &instruction->operand;
    if (has_offset) {
        operand->offset = signed_bits_of(instruction->word, 16, 4) * operand->size;
    } else {
        operand->index = register_in(instruction->word, FIELD_M);
        operand->shift = shift;
    }
}

static void contiguous(struct instruction *instruction, uint32_t word)
{
    set_typed_lanes(instruction, LANES_MASKED, scale_in_memory(word), bits_of(word, 21, 2));
    add_index_or_offset(instruction, bit_of(word, 15), __builtin_ctz(instruction->lanes.size));
    if (is_store(word) && instruction->lanes.is_signed)
        decode_as_unknown(instruction, word);
}

static void first_faulting(struct instruction *instruction, uint32_t word)
{
    contiguous(instruction, word);
    instruction->lanes.only_first_faults = true;
}

/* With one member, these are the accesses that bypass the cache. */
static void structures(struct instruction *instruction, uint32_t word)
{
    unsigned scale = scale_in_memory(word), members = bits_of(word, 21, 2) + 1;
    set_lanes(instruction, LANES_MASKED, members << scale, 1 << scale);
    add_index_or_offset(instruction, bits_of(word, 13, 3) == 7, scale);
}

static void replicated(struct instruction *instruction, uint32_t word)
{
    unsigned scale = scale_in_memory(word);
    instruction->lanes.count = 16 << bit_of(word, 21);
    set_lanes(instruction, LANES_MASKED, 1 << scale, 1 << scale);
    add_index_or_offset(instruction, bit_of(word, 13), scale);
}

static void set_indexed(struct instruction *instruction, bool is_narrow, enum field addresses)
{
    uint32_t word = instruction->word;
    set_lanes(instruction, LANES_INDEXED, 1 << scale_in_memory(word), is_narrow ? 4 : 8);
    instruction->lanes.addresses = register_in(word, addresses);
    instruction->lanes.is_signed = !is_store(word) && !bit_of(word, 14);
    instruction->lanes.only_first_faults = !is_store(word) && bit_of(word, 13);
    if (addresses == FIELD_N)
        instruction->operand.base = GPR_NONE;
}

static bool has_narrow_lanes(uint32_t word)
{
    return is_store(word) ? bit_of(word, 22) : !bit_of(word, 30);
}

static void at_long_indexes(struct instruction *instruction, uint32_t word)
{
    set_indexed(instruction, has_narrow_lanes(word), FIELD_M);
    instruction->operand.shift = bit_of(word, 21) ? scale_in_memory(word) : 0;
}

static void at_short_indexes(struct instruction *instruction, uint32_t word)
{
    at_long_indexes(instruction, word);
    instruction->operand.extension =
        bit_of(word, is_store(word) ? 14 : 22) ? EXTEND_SIGNED_WORD : EXTEND_UNSIGNED_WORD;
}

static void at_addresses(struct instruction *instruction, uint32_t word)
{
    set_indexed(instruction, is_store(word) ? bit_of(word, 21) : !bit_of(word, 30), FIELD_N);
    instruction->operand.offset = bits_of(word, 16, 5) << scale_in_memory(word);
}

static void at_addresses_and_index(struct instruction *instruction, uint32_t word)
{
    struct lanes *lanes = &instruction->lanes;
    set_indexed(instruction, has_narrow_lanes(word), FIELD_N);
    instruction->operand.index = register_in(word, FIELD_M);
    lanes->is_signed &= !lanes->only_first_faults;
    lanes->only_first_faults = false;
}

static const struct encoding SCALABLE_ENCODINGS[] = {
    /* Gathers of words, and what has no size */
    {0xffc0a000, 0x85800000, whole_register},
    {0xffc08000, 0x85c00000, decode_as_prefetch},
    {0xbfa08000, 0x84200000, decode_as_prefetch},
    {0xff808000, 0x85800000, decode_as_unknown},
    {0xfe408000, 0x84408000, broadcast},
    {0xfe60c000, 0x84008000, at_addresses_and_index},
    {0xfe60c000, 0x8400c000, decode_as_prefetch},

    /* Gathers of either size */
    {0xbe008000, 0x84000000, at_short_indexes},
    {0xbe608000, 0x84208000, at_addresses},

    /* Gathers of doublewords */
    {0xffe08000, 0xc4608000, decode_as_prefetch},
    {0xfe408000, 0xc4408000, at_long_indexes},
    {0xfe60a000, 0xc4008000, at_addresses_and_index},
    {0xfe60e000, 0xc400e000, decode_as_prefetch},

    /* Contiguous loads */
    {0xfe40e000, 0xa4000000, replicated},
    {0xfe50e000, 0xa4002000, replicated},
    {0xfe00e000, 0xa4004000, contiguous},
    {0xfe00e000, 0xa4006000, first_faulting},
    {0xfe10e000, 0xa400a000, contiguous}, /* ldnf1, beside it, never faults and so meets no guard */
    {0xfe00e000, 0xa400c000, structures},
    {0xfe10e000, 0xa400e000, structures},

    /* Stores */
    {0xffc0a000, 0xe5800000, whole_register},
    {0xfe00e000, 0xe4004000, contiguous},
    {0xfe10e000, 0xe400e000, contiguous},
    {0xfe00e000, 0xe4006000, structures},
    {0xfe10e000, 0xe410e000, structures},
    {0xfe20e000, 0xe4002000, at_addresses_and_index},
    {0xfe00a000, 0xe4008000, at_short_indexes},
    {0xfe40e000, 0xe400a000, at_long_indexes},
    {0xfe40e000, 0xe440a000, at_addresses},
    {0, 0, decode_as_unknown},
};

void decode_scalable(struct instruction *instruction, unsigned vector_length)
{
    instruction->lanes.count = vector_length;
    decode_by_table(instruction, SCALABLE_ENCODINGS);
    if (!vector_length && instruction->memory != MEMORY_NONE)
        instruction->memory = MEMORY_UNKNOWN;
}
