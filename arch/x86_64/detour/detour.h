/*
 * Carries out one instruction with its guarded operands pointed at the real bytes. This only works
 * out what to run and with which registers; the engine runs it. It is pure, like the decoder.
 */
#pragma once

#include "arch/shared/detour/detours.h"
#include "arch/x86_64/decode/accesses.h"

enum {
    DETOUR_BOUNCE_ALIGNMENT = 64,
    DETOUR_BOUNCE_PER_OPERAND = 512 + DETOUR_BOUNCE_ALIGNMENT,
    DETOUR_BOUNCE_SIZE = INSTRUCTION_MAX_OPERANDS * DETOUR_BOUNCE_PER_OPERAND,
};

struct detour_route {
    int64_t displacement; /* from the program's address to the one that the copy uses */
    uint64_t shift;       /* what was added to `base` for it */
    int8_t base;
    bool bounced;
};

struct detour {
    /* Set these two, and call detour_begin. */
    struct detour_memory memory;
    struct instruction instruction;

    /* After DETOUR_RUN: the code to run, anywhere, with the state as it was left. */
    uint8_t copy[INSTRUCTION_MAX_LENGTH];
    uint8_t copy_length;

    /* After DETOUR_DONE or detour_abandon: what was accessed, at the program's addresses. */
    struct memory_accesses done;
    bool met_guard;

    struct cpu_state start;
    struct memory_accesses pending;
    struct detour_route routes[INSTRUCTION_MAX_OPERANDS];
    uint64_t rounds_done, rounds_in_copy, count_register;
    uint64_t flags_before_probe;
    bool probing;
};

/* The rest is for the files of this folder. */

/* Instructions that no change of address can redirect are worked out here instead of being run. */
bool is_imitated(const struct instruction *instruction);

/* Adds what it accesses to `done`. Stopped by an obstacle, it leaves the state as a fault would. */
bool imitate(struct detour *detour, struct cpu_state *state, struct obstacle *why);
