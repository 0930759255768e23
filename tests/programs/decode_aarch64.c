/* decode_aarch64 FILE: prints what the decoder makes of each word, on whichever processor. */
/* NOLINTBEGIN(bugprone-suspicious-include): the build has these only for AArch64 */
#include "arch/aarch64/decode/instruction.c"
#include "arch/aarch64/decode/scalable.c"
#include "arch/aarch64/decode/transfers.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <stdio.h>

#define SHOW(from, name) printf("\"" #name "\": %ld, ", (long)(from).name)

int main(int argc, char **argv)
{
    const unsigned vector_length = 32;
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    uint32_t word;
    for (uint64_t address = 0; file && fread(&word, sizeof word, 1, file); address += sizeof word) {
        struct instruction instruction;
        instruction_decode(&instruction, address, word, vector_length);
        printf("{");
        SHOW(instruction, memory), SHOW(instruction, flow), SHOW(instruction, target);
        SHOW(instruction.operand, base), SHOW(instruction.operand, offset);
        SHOW(instruction.operand, index), SHOW(instruction.operand, extension);
        SHOW(instruction.operand, shift), SHOW(instruction.operand, size);
        SHOW(instruction.operand, reads), SHOW(instruction.operand, writes);
        SHOW(instruction.operand, step), SHOW(instruction.operand, step_register);
        SHOW(instruction.lanes, rule), SHOW(instruction.lanes, width);
        SHOW(instruction.lanes, count), SHOW(instruction.lanes, predicate);
        SHOW(instruction.lanes, addresses), SHOW(instruction.lanes, is_signed);
        SHOW(instruction.lanes, only_first_faults);
        printf("\"named\": %u}\n", registers_named(word));
    }
    return !file;
}
