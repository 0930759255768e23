/* The memory that an instruction accesses, given the registers. Each range read is one load. */
#pragma once

#include "arch/aarch64/decode/instruction.h"
#include "arch/detour.h"

/* SVE's registers, as signal frames and ptrace lay them out: Z0 to Z31, P0 to P15, and FFR. */
struct vectors {
    uint8_t *bytes;
    uint8_t *low_ends; /* a signal frame has the first 16 bytes of each vector again; or NULL */
    unsigned length;   /* of a vector; 0 if there are none */
};

enum {
    VECTOR_COUNT = 32,
    FIRST_FAULT_REGISTER = 16, /* as a predicate */
    VECTORS_SIZE = VECTOR_COUNT * LONGEST_VECTOR + (FIRST_FAULT_REGISTER + 1) * LONGEST_VECTOR / 8,
};

/* It starts as the kernel's sets of registers do. */
struct cpu_state {
    uint64_t registers[GPR_COUNT];
    uint64_t instruction_pointer;
    uint64_t flags;
    struct vectors vectors;
};

#define KERNEL_REGISTERS_SIZE offsetof(struct cpu_state, vectors)

static inline struct frame_state cpu_frame(const struct cpu_state *state)
{
    return (struct frame_state){state->instruction_pointer, state->registers[GPR_SP],
                                state->registers[GPR_FRAME], state->registers[GPR_LINK], false};
}

/* Where 31 is not the stack pointer. */
static inline uint64_t register_value(const struct cpu_state *state, enum gpr reg)
{
    return reg == GPR_NONE || reg == GPR_ZERO ? 0 : state->registers[reg];
}

static inline uint8_t *vector_bytes(const struct vectors *vectors, unsigned number)
{
    return vectors->bytes + number * vectors->length;
}

static inline uint8_t *predicate_bytes(const struct vectors *vectors, unsigned number)
{
    return vector_bytes(vectors, VECTOR_COUNT) + number * vectors->length / 8;
}

/* Where the operand starts. For a gather or scatter, what its elements are added to. */
uint64_t operand_address(const struct instruction *instruction, const struct cpu_state *state);

/* What the instruction accesses if it completes. False if that is more ranges than a list holds. */
bool accesses_of(const struct instruction *instruction, const struct cpu_state *state,
                 struct memory_accesses *list);

bool branch_is_taken(const struct instruction *instruction, const struct cpu_state *state);
