/* Writes the few instructions that hooks, detours and translation need. The caller sees to room. */
#pragma once

#include "arch/x86_64/decode/instruction.h"

struct code {
    uint8_t *at;
};

/* Opcodes of the form `op register, memory` or `op memory, register`, on 64 bits. */
enum operation {
    OP_ADD = 0x03,
    OP_SUBTRACT = 0x2b,
    OP_COMPARE = 0x3b,
    OP_EXCHANGE = 0x87,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LOAD_ADDRESS = 0x8d,
};

enum {
    REX_WIDE = 0x08,
    JUMP_SIZE = 5,
    BREAKPOINT = 0xcc,
};

enum condition {
    IF_BELOW = 0x2,
    IF_NOT_BELOW = 0x3,
    IF_EQUAL = 0x4,
    IF_NOT_EQUAL = 0x5,
    ALWAYS = 0x10,
};

void emit_bytes(struct code *code, const void *bytes, size_t size);
#define EMIT(code, ...)                                                                            \
    emit_bytes(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* Ends an instruction, or all but its immediate, with the distance to `place`. */
void emit_distance(struct code *code, const void *place, size_t immediate_size);

/* With a word of the tracer's, which lies within reach of the code. */
void emit_with_word(struct code *code, enum operation operation, enum gpr reg, const void *word);
void emit_set_flag(struct code *code, bool *flag);
void emit_set_number(struct code *code, uint32_t *place, uint32_t number);

/* With an operand of the program's, which has a ModRM address that is flat and 64 bits wide. */
void emit_with_operand(struct code *code, enum operation operation, enum gpr reg,
                       const struct memory_operand *operand);

void emit_with_register(struct code *code, enum operation operation, enum gpr to, enum gpr from);
void emit_constant(struct code *code, enum gpr reg, uint64_t value);

/* Returns the place of the jump's distance, for retarget. */
uint8_t *emit_jump(struct code *code, enum condition condition, const void *target);
void retarget(uint8_t *place, const void *target);

/* Those that a copy may take for its explicit address, and a choice among them. */
enum {
    SPARE_REGISTERS = 1 << GPR_RBX | 1 << GPR_RSI | 1 << GPR_RDI | 1 << GPR_RCX | 1 << GPR_RDX
};
enum gpr redirect_spare_register(const struct instruction *instruction);

/*
 * Writes a copy in which every address is flat and 64 bits wide, and the explicit one is just
 * `[spare]`; returns its length. Implied operands keep their base registers. Not for gathers and
 * scatters, nor for instructions whose flow is other than FLOW_NEXT.
 */
size_t redirect_copy(const struct instruction *instruction, enum gpr spare,
                     uint8_t copy[INSTRUCTION_MAX_LENGTH]);
