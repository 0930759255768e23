/*
 * Carries out one instruction with its guarded operand pointed at the real bytes. This only works
 * out what to run and with which registers; the engine runs it. It is pure, like the decoder.
 */
#pragma once

#include "arch/aarch64/decode/accesses.h"
#include "arch/aarch64/decode/emit.h"
#include "arch/shared/detour/detours.h"

enum {
    DETOUR_BOUNCE_ALIGNMENT = 64,
    DETOUR_BOUNCE_SIZE = 4 * LONGEST_VECTOR + DETOUR_BOUNCE_ALIGNMENT,
    DETOUR_LONGEST_COPY = 11 * INSTRUCTION_SIZE,
    NEARBY_WORDS = 64,
};

/* What an exclusive load has begun; see exclusive.c. */
struct reservation {
    uint64_t code_start;
    uint32_t code[NEARBY_WORDS];
    uint64_t leads_to_store; /* a bit for each of those */
    uint64_t address, values[2];
    bool has_value[2];
    uint32_t size;
    unsigned steps_left; /* 0 once it has ended */
};

struct detour {
    /* Set these two, and call detour_begin. */
    struct detour_memory memory;
    struct instruction instruction;

    /* After DETOUR_RUN: the code to run, anywhere, with the state as it was left. */
    uint8_t copy[DETOUR_LONGEST_COPY];
    uint8_t copy_length;
    int8_t free_register; /* for the engine to use after the copy, which leaves it alone */

    /* After DETOUR_DONE or detour_abandon: what was accessed, at the program's addresses. */
    struct memory_accesses done;
    bool met_guard;

    struct cpu_state start;
    struct cpu_state before; /* the copy */
    uint32_t taken;          /* registers: those that the instruction names, and those borrowed */
    uint32_t borrowed;
    struct memory_accesses pending;
    int64_t displacement;
    bool bounced, probing;
    struct reservation reservation;
};

/* Whether it can be carried out exactly. Call it before detour_begin, with the same state. */
bool detour_is_possible(struct detour *detour, const struct cpu_state *state);

/* What cannot be known goes by page instead. */
static inline const char *unknown_load_of(UNUSED const struct instruction *instruction)
{
    return NULL;
}

/* The rest is for the files of this folder. */

/* A copy is begun, given the registers that it needs, written, and ended. */
struct code detour_begin_copy(struct detour *detour, const struct cpu_state *state);
enum gpr detour_borrow(struct detour *detour, struct cpu_state *state, uint64_t value);
enum detour_status detour_end_copy(struct detour *detour, struct cpu_state *state,
                                   struct code code);

/* Gathers, scatters and first-fault loads are worked out in imitate.c instead of being run. */
static inline bool is_imitated(const struct instruction *instruction)
{
    return instruction->lanes.rule == LANES_INDEXED || instruction->lanes.only_first_faults;
}

/* Adds what it accesses to `done`. Stopped by an obstacle, it leaves the state as a fault would. */
bool imitate(struct detour *detour, struct cpu_state *state, struct obstacle *why);

/* For an exclusive load: before it, after it, and after each instruction from there on. */
bool exclusive_is_possible(struct detour *detour, uint64_t address);
void exclusive_reserve(struct detour *detour, const struct cpu_state *state);
enum detour_status exclusive_go_on(struct detour *detour, struct cpu_state *state);

enum detour_status exclusive_store(struct detour *detour, struct cpu_state *state);
