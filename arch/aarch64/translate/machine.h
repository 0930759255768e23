/*
 * The memory that translated code and the routines of runtime.S work in. No store here is relative
 * to the instruction pointer, so GPR_MACHINE points at it, and the program's value of that register
 * waits in `program`. Jumps to a computed address go through that register too, so whatever they
 * may land on starts by pointing it at the machine again.
 */
#pragma once

#define MACHINE_SIZE (64 << 10)

/* clang-format off */
#define EACH_MACHINE_PLACE(PLACE) \
    PLACE(REQUEST, request, 0) \
    PLACE(FUEL, fuel, 4) \
    PLACE(STALE, stale, 8) \
    PLACE(KEEPS_VECTORS, keeps_vectors, 11) \
    PLACE(NEXT, next, 16) \
    PLACE(SERVE, serve, 24) \
    PLACE(STACK, stack, 32) \
    PLACE(TARGETS, targets, 48) \
    PLACE(FRAME_CHANGES, frame_changes, 56) \
    PLACE(REGISTERS, program.registers, 64) \
    PLACE(INSTRUCTION_POINTER, program.instruction_pointer, 320) \
    PLACE(FLAGS, program.flags, 328) \
    PLACE(VECTORS, vectors, 384)
/* clang-format on */

#include "arch/shared/translate/routines.h"

#ifndef __ASSEMBLER__
#include "arch/aarch64/decode/accesses.h"
#include "arch/aarch64/decode/emit.h"

/* arch/shared/translate/processor.h says what most of these are. */
struct machine {
    uint32_t request;
    int32_t fuel;
    bool stale, inside, accessed;
    bool keeps_vectors; /* SVE may be in use, whose registers a system call would wipe */
    const void *next;
    const void *(*serve)(struct machine *);
    void *stack;
    volatile uint32_t *kept;
    struct indirect_target *targets;
    uint64_t frame_changes;
    struct cpu_state program;
    uint64_t site_address, asked_address; /* the second stays as the site gave it */
    _Alignas(64) uint8_t vectors[VECTORS_SIZE];
};
EACH_MACHINE_PLACE(CHECK_PLACE)

typedef uint32_t borrowed_registers; /* a bit for each */

/* Loops are translated like any other code. */
struct loop_tables {
};

enum {
    INSTRUCTION_MAX_LENGTH = INSTRUCTION_SIZE,
    ROOM_PER_INSTRUCTION = 640,
    BLOCKS_OF_ROOM = 1,
};

/* Where a site's code keeps a return address that is in a register. */
static inline const uint64_t *machine_link(const struct machine *machine)
{
    return &machine->program.registers[GPR_LINK];
}

static inline const struct memory_operand *first_operand(const struct instruction *instruction)
{
    return &instruction->operand;
}

static inline bool is_same_instruction(const struct instruction *one,
                                       const struct instruction *other)
{
    return one->word == other->word;
}
#endif
