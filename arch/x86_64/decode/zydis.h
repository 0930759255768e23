/* The parts of instruction_decode, which alone see Zydis's description of an instruction. */
#pragma once

#include "arch/x86_64/decode/instruction.h"

#include <Zydis/Zydis.h>

struct zydis_instruction {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* GPR_NONE for a register that is not part of a general one. */
enum gpr zydis_gpr(ZydisRegister reg);

void describe_operands(struct instruction *instruction, const struct zydis_instruction *decoded);
void describe_lanes(struct instruction *instruction, const struct zydis_instruction *decoded,
                    const ZydisDecodedOperand *memory);
void describe_arithmetic(struct instruction *instruction, const struct zydis_instruction *decoded);
void describe_flow(struct instruction *instruction, const struct zydis_instruction *decoded);
