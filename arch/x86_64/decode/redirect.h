/* Copies of an instruction that take their addresses from registers, to run them elsewhere. */
#pragma once

#include "arch/x86_64/decode/instruction.h"

/* A register that the copy may take for its explicit address. Never RAX, RSP or RBP. */
enum gpr redirect_spare_register(const struct instruction *instruction);

/*
 * Writes a copy in which every address is flat and 64 bits wide, and the explicit one is just
 * `[spare]`; returns its length. Implied operands keep their base registers. Not for gathers and
 * scatters, nor for instructions whose flow is other than FLOW_NEXT.
 */
size_t redirect_copy(const struct instruction *instruction, enum gpr spare,
                     uint8_t copy[INSTRUCTION_MAX_LENGTH]);
