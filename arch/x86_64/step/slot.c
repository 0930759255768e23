#include "arch/shared/step/stepper.h"
#include "arch/syscall.h"
#include "arch/x86_64/decode/emit.h"

#include <asm/prctl.h>

enum {
    SLOT_SIZE = 32,
};

/* A store to code is slow, and a loop brings the same copy again and again. */
void stepper_fill_slot(struct stepper *stepper, UNUSED const struct cpu_state *state)
{
    static const uint8_t jump_to_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    uint8_t code[SLOT_SIZE] = {0}, *end = code + stepper->detour.copy_length;
    memcpy(code, stepper->detour.copy, stepper->detour.copy_length);
    *end = BREAKPOINT;
    if (stepper->after_copy) {
        memcpy(end, jump_to_next_word, sizeof jump_to_next_word);
        memcpy(end + sizeof jump_to_next_word, &stepper->after_copy, sizeof stepper->after_copy);
    }
    if (memcmp(stepper->slot, code, sizeof code) != 0)
        memcpy(stepper->slot, code, sizeof code);
}

void stepper_complete_state(const struct instruction *instruction, struct cpu_state *state)
{
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].segment == SEGMENT_FS)
            raw_syscall(SYS_arch_prctl, ARCH_GET_FS, &state->fs_base);
        if (instruction->operands[i].segment == SEGMENT_GS)
            raw_syscall(SYS_arch_prctl, ARCH_GET_GS, &state->gs_base);
    }
}
