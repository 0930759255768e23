/* Writing instructions. None of them changes a flag. */
#pragma once

#include "arch/aarch64/decode/instruction.h"

struct code {
    uint8_t *at;
};

/* With three registers. Only OP_ADD takes 31 for the stack pointer, as its first two. */
enum operation {
    OP_ADD = 0x8b206000,
    OP_SUBTRACT = 0xcb000000,
    OP_OR = 0xaa000000,
    OP_DIFFER = 0xca000000,
    OP_JUMP = 0xd61f0000, /* to the second */
};

/* At a base and an offset, which is a multiple of the size. */
enum transfer {
    LOAD_BYTE = 0x39400000,
    STORE_BYTE = 0x39000000,
    LOAD_32 = 0xb9400000,
    STORE_32 = 0xb9000000,
    LOAD_64 = 0xf9400000,
    STORE_64 = 0xf9000000,
};

/* Conditional branches, to which a register is added. */
enum test {
    IF_ZERO = 0xb4000000,
    IF_NOT_ZERO = 0xb5000000,
    IF_NOT_NEGATIVE = 0xb6f80000,
    IF_NEGATIVE = 0xb7f80000,
    ALWAYS = 0x14000000,
};

void emit(struct code *code, uint32_t word);
void emit_with_registers(struct code *code, uint32_t operation, enum gpr to, enum gpr left,
                         enum gpr right);
void emit_move(struct code *code, enum gpr to, enum gpr from);
void emit_constant(struct code *code, enum gpr to, uint64_t value);

/* Of less than 16 MiB. Either register may be the stack pointer. */
void emit_add_number(struct code *code, enum gpr to, enum gpr from, int64_t number);

void emit_transfer(struct code *code, enum transfer how, enum gpr reg, enum gpr base,
                   size_t offset);

/* Writes any direct branch with another target, and returns its place. */
uint8_t *emit_branch(struct code *code, uint32_t branch, const uint8_t *target);
void aim_branch(uint8_t *place, const uint8_t *target);

/*
 * The instruction with `spare` for its base, or for a literal's address. If it writes back, so does
 * the copy, to the true base, and `spare` is left as it was. Only the copy's first word can fault.
 */
void emit_redirected(struct code *code, const struct instruction *instruction, enum gpr spare);

/* What was written from `start` on may now be run. */
static inline void publish_code(uint8_t *start, uint8_t *end)
{
    __builtin___clear_cache((char *)start, (char *)end);
}
