/* The memory that an instruction accesses, given the registers. Each range read is one load. */
#pragma once

#include "arch/detour.h"
#include "arch/x86_64/decode/instruction.h"

enum cpu_flag {
    CPU_FLAG_ZERO = 0x40,
    CPU_FLAG_TRAP = 0x100,
    CPU_FLAG_DIRECTION = 0x400,
    CPU_FLAG_ALIGNMENT_CHECK = 0x40000,
};

struct cpu_state {
    uint64_t registers[GPR_COUNT];
    uint64_t flags;
    uint64_t instruction_pointer; /* for detours; an instruction knows its own address */
    uint64_t fs_base, gs_base;    /* needed only if an operand names the segment */
    /* In the standard format of a signal frame and of NT_X86_XSTATE; see needs_vector_state. */
    void *xsave;
    size_t xsave_size;
};

static inline struct frame_state cpu_frame(const struct cpu_state *state)
{
    return (struct frame_state){state->instruction_pointer, state->registers[GPR_RSP],
                                state->registers[GPR_RBP]};
}

/* What to call an instruction whose loads are known only in part, or NULL. */
static inline const char *unknown_load_of(const struct instruction *instruction)
{
    bool is_unknown = instruction->lanes.rule == LANES_UNKNOWN && instruction->operands[0].reads;
    return is_unknown ? "xrstor or a tile load" : NULL;
}

static inline bool needs_vector_state(const struct instruction *instruction)
{
    enum lane_rule rule = instruction->lanes.rule;
    return rule == LANES_MASKED || rule == LANES_PACKED || rule == LANES_INDEXED;
}

/* Where the operand starts. For a gather or scatter, what its indexes are added to. */
uint64_t operand_address(const struct instruction *instruction, size_t operand,
                         const struct cpu_state *state);

/*
 * What the instruction accesses if it completes; with a `rep` prefix, its next round only. Under
 * LANES_UNKNOWN the ranges are only a part, and the trace must say so.
 */
void accesses_of(const struct instruction *instruction, const struct cpu_state *state,
                 struct memory_accesses *list);

/* The most rounds that a `rep` instruction has left. */
uint64_t rounds_left(const struct instruction *instruction, const struct cpu_state *state);

/* What the next `rounds` rounds of a string instruction access: one range for each operand. */
void accesses_of_rounds(const struct instruction *instruction, const struct cpu_state *state,
                        uint64_t rounds, struct memory_accesses *list);

/* A bit for each lane in memory that is accessed, given the value of the mask. */
uint64_t lanes_enabled(const struct lanes *lanes, uint64_t mask);

/* Vector and mask registers in an XSAVE image. Those that the image lacks read as zero. */

enum {
    VECTOR_SIZE = 64
};

union vector {
    uint8_t bytes[VECTOR_SIZE];
    int32_t dwords[VECTOR_SIZE / 4];
    int64_t qwords[VECTOR_SIZE / 8];
};

void vector_get(const struct cpu_state *state, unsigned number, union vector *value);
void vector_set(const struct cpu_state *state, unsigned number, const union vector *value);
uint64_t opmask_get(const struct cpu_state *state, unsigned number);
void opmask_set(const struct cpu_state *state, unsigned number, uint64_t value);
uint64_t mmx_get(const struct cpu_state *state, unsigned number);
