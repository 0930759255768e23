/* One function's instructions, decoded from its start so that their bounds are certain. */
#pragma once

#include "arch/x86_64/decode/instruction.h"
#include "common/elf/functions.h"

struct code_byte {
    uint8_t length; /* of the instruction that starts here, or 0 */
    uint8_t fixup;  /* where in it a RIP-relative distance is, or 0 */
    bool is_syscall : 1;
    bool movable : 1; /* does the same at another address, and goes on to the next one */
    bool returns : 1;
    bool branch_target : 1; /* of a branch within the function */
};

enum {
    FUNCTION_SIZE_LIMIT = 1 << 20,
    FUNCTION_OVERRUN = 64
};

struct function_map {
    struct address_range decoded;
    struct code_byte bytes[FUNCTION_SIZE_LIMIT + FUNCTION_OVERRUN + INSTRUCTION_MAX_LENGTH];
};

/* Stops at `code_end`, and at bytes that are no instruction. */
void function_map_decode(struct function_map *map, const struct elf_function *function,
                         uintptr_t code_end);
