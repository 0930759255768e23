/*
 * What the tracers need to know of an x86-64 instruction. Everything in this folder is pure, so it
 * serves in the traced process and outside it. Only instruction_decode uses vector registers.
 */
#pragma once

#include "arch/libc.h"

/* General registers, numbered as the processor does. */
enum gpr {
    GPR_NONE = -1,
    GPR_RAX,
    GPR_RCX,
    GPR_RDX,
    GPR_RBX,
    GPR_RSP,
    GPR_RBP,
    GPR_RSI,
    GPR_RDI,
    GPR_R11 = 11,
    GPR_COUNT = 16,
};

/* Its place in a set of registers. */
static inline uint16_t gpr_bit(enum gpr reg)
{
    return reg == GPR_NONE ? 0 : 1 << reg;
}

enum {
    INSTRUCTION_MAX_LENGTH = 15,
    INSTRUCTION_MAX_OPERANDS = 2,
};

enum segment {
    SEGMENT_FLAT,
    SEGMENT_FS,
    SEGMENT_GS,
};

/* How an operand's address is written, which decides how it can be pointed elsewhere. */
enum addressing {
    ADDRESSING_MODRM,
    ADDRESSING_RELATIVE, /* to the next instruction; `displacement` holds the address itself */
    ADDRESSING_ABSOLUTE, /* the 64-bit address of `movabs` */
    ADDRESSING_IMPLIED,  /* by the base register, as in string and stack instructions */
};

/* An operand that neither reads nor writes only has to be there, as for `clflush`. */
struct memory_operand {
    int64_t displacement;
    uint16_t size; /* of one element, in a string instruction */
    int8_t base, index;
    uint8_t scale;
    uint8_t segment, addressing;
    bool reads, writes;
    bool short_address; /* wraps at 32 bits */
};

/* base + index * scale + constant, where either register may be GPR_NONE. */
struct sum {
    int64_t constant;
    int32_t scale;
    int8_t base, index;
    bool is_narrow; /* made in 32 bits, so it holds only from 0 to INT32_MAX */
};

static inline struct sum address_sum(const struct memory_operand *operand)
{
    return (struct sum){operand->displacement, operand->scale, operand->base, operand->index,
                        false};
}

/* Which parts of the first memory operand are accessed. */
enum lane_rule {
    LANES_ALL,
    LANES_MASKED,   /* those whose mask bit is set */
    LANES_PACKED,   /* the first, as many as mask bits are set: compress and expand */
    LANES_INDEXED,  /* gather and scatter: `index` is a vector register */
    LANES_BIT_TEST, /* all, but moved along by the bit number in `data_register` */
    LANES_TABLE,    /* all, but moved along by AL: xlat */
    LANES_UNKNOWN,  /* depends on state that is not modelled, as in xrstor and tile loads */
};

enum mask_source {
    MASK_OPMASK,
    MASK_VECTOR_SIGNS,
    MASK_MMX_SIGNS,
};

struct lanes {
    uint8_t rule;
    uint8_t size, count; /* of the lanes in memory */
    uint8_t mask_bits;   /* a multiple of `count`, when the operand is broadcast */
    uint8_t mask_source, mask_register;
    uint8_t index_size, data_register;
};

enum repeat {
    REPEAT_NONE,
    REPEAT_COUNTED,
    REPEAT_WHILE_EQUAL,
    REPEAT_WHILE_DIFFERENT,
};

enum flow {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_BRANCH,         /* jcc; the condition is the low four bits of `opcode` */
    FLOW_COUNTER_BRANCH, /* loop and jrcxz, which have only a short form */
    FLOW_CALL,
    FLOW_INDIRECT_JUMP, /* through `register_operand`, or else the first memory operand */
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_IN_PLACE, /* must run at its own address, or sets flags that change how code runs */
};

/* Stack instructions that would give a wrong result with the stack pointer moved elsewhere. */
enum stack_form {
    STACK_FORM_NONE,
    STACK_FORM_PUSH_REGISTER,
    STACK_FORM_POP_REGISTER,
    STACK_FORM_LEAVE,
};

enum encoding {
    ENCODING_LEGACY,
    ENCODING_REX,
    ENCODING_VEX2,
    ENCODING_VEX3, /* and XOP and EVEX, which keep the base and index bits in the same place */
};

/* Offsets into the bytes, for rewriting the address. */
struct instruction_layout {
    uint8_t encoding;
    uint8_t prefixes_end; /* of the legacy prefixes; REX, VEX or the opcode is next */
    uint8_t modrm;
    uint8_t address_end; /* after ModRM, SIB and the displacement */
};

struct instruction {
    uint64_t address;
    uint64_t target;                                          /* of a direct jump, branch or call */
    struct memory_operand operands[INSTRUCTION_MAX_OPERANDS]; /* the explicit one first */
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    uint8_t length, opcode;
    uint8_t operand_count; /* 0 for lea, nop and prefetches, whose address is still the first */
    uint8_t flow, repeat, stack_form;
    int8_t register_operand;
    uint16_t popped_bytes;   /* by `ret n`, beyond the return address */
    uint16_t data_registers; /* a bit for each register used other than in a ModRM address */
    bool is_relative;        /* has a ModRM address relative to itself, accessed or not */
    bool is_lea;
    bool sets_arithmetic_flags; /* always sets all six, and reads none */
    bool uses_flags;            /* may read or change any */
    bool is_sum;                /* sets `register_operand` to `sum`, and no other register */
    uint16_t used_registers, written_registers;
    struct sum sum;
    struct lanes lanes;
    struct instruction_layout layout;
};

enum decode_result {
    DECODE_DONE,
    DECODE_CUT_SHORT,
    DECODE_INVALID,
};

enum decode_result instruction_decode(struct instruction *instruction, uint64_t address,
                                      const void *bytes, size_t size);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->length;
}

/* Where the makers' processors differ, this one is followed. */
bool processor_is_intel(void);
