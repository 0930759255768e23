/* What an instruction does with memory, registers and the flow of control. All of this is pure. */
#pragma once

#include "arch/libc.h"

enum {
    INSTRUCTION_SIZE = 4,
    LONGEST_VECTOR = 256,
};

enum gpr {
    GPR_NONE = -1,
    GPR_MACHINE = 28, /* translated code takes it for itself */
    GPR_FRAME = 29,
    GPR_LINK = 30,
    GPR_SP = 31, /* as a base */
    GPR_ZERO = 31,
    GPR_COUNT,
};

/* Where the numbers of registers are in an instruction. */
enum field {
    FIELD_T = 0,
    FIELD_N = 5,
    FIELD_T2 = 10,
    FIELD_M = 16,
};

enum memory_use {
    MEMORY_NONE, /* also for a prefetch */
    MEMORY_KNOWN,
    MEMORY_LITERAL, /* `offset` is the address */
    MEMORY_EXCLUSIVE,
    MEMORY_UNKNOWN,
};

enum extension {
    EXTEND_NONE,
    EXTEND_UNSIGNED_WORD,
    EXTEND_SIGNED_WORD,
};

/* It starts at base + offset + (index, extended and shifted), rounded down to its alignment. */
struct memory_operand {
    int64_t offset;
    uint32_t size; /* of all its lanes */
    int8_t base, index;
    uint8_t base_field, extension, shift;
    bool is_aligned; /* to its size */
    bool reads, writes;

    /* What is added to the base afterwards. */
    int16_t step;
    int8_t step_register;
};

enum lane_rule {
    LANES_ALL,
    LANES_MASKED,    /* those that the predicate enables */
    LANES_BROADCAST, /* the one in memory, if any is enabled */
    LANES_INDEXED,   /* each adds an element of `addresses`, extended and shifted, to the start */
};

struct lanes {
    uint8_t rule;
    uint8_t size;  /* of a lane in memory */
    uint8_t width; /* of an element in a register */
    uint8_t predicate;
    uint16_t count;
    int8_t addresses;
    bool is_signed;
    bool only_first_faults; /* the others end the load instead */
};

enum flow {
    FLOW_NEXT,
    FLOW_ADDRESS, /* goes on, with `target` in a register */
    FLOW_BRANCH,  /* on a condition */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP, /* also a return */
    FLOW_INDIRECT_CALL,
    FLOW_SIGNED_RETURN,
    FLOW_IN_PLACE, /* must run at its own address, or is unknown */
};

struct instruction {
    uint64_t address, target;
    uint32_t word;
    uint8_t memory, flow;
    struct memory_operand operand;
    struct lanes lanes;
};

/* `vector_length` is SVE's, in bytes. If it is 0, SVE's accesses are unknown. */
void instruction_decode(struct instruction *instruction, uint64_t address, uint32_t word,
                        unsigned vector_length);

/* A bit for each general register that it may use. The stack pointer has none. */
uint32_t registers_named(uint32_t word);

/* Takes the lowest register that is not yet in the set. */
static inline enum gpr take_spare_register(uint32_t *taken)
{
    enum gpr spare = __builtin_ctz(~*taken);
    *taken |= 1U << spare;
    return spare;
}

static inline uint32_t bits_of(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static inline bool bit_of(uint32_t word, unsigned place)
{
    return word >> place & 1;
}

static inline int64_t sign_extended(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline int64_t signed_bits_of(uint32_t word, unsigned lowest, unsigned count)
{
    return sign_extended(word >> lowest, count);
}

static inline enum gpr register_in(uint32_t word, enum field field)
{
    return bits_of(word, field, 5);
}

/* Whether it is one of SVE's loads, stores and prefetches. */
static inline bool is_scalable(uint32_t word)
{
    return (word & 0x9e000000) == 0x84000000;
}

/* The rest is for the files of this folder. */

/* A table of these ends with one whose mask is 0. The first that matches decides. */
struct encoding {
    uint32_t mask, value;
    void (*decode)(struct instruction *instruction, uint32_t word);
};

extern const struct encoding TRANSFER_ENCODINGS[];
void decode_by_table(struct instruction *instruction, const struct encoding *table);
void decode_scalable(struct instruction *instruction, unsigned vector_length);

void decode_as_unknown(struct instruction *instruction, uint32_t word);
void decode_as_prefetch(struct instruction *instruction, uint32_t word);

/* An operand at the register in FIELD_N. */
void set_operand(struct instruction *instruction, uint32_t size, bool reads, bool writes);
