/*
 * Carries out one instruction with its guarded operands pointed at the real bytes. This only works
 * out what to run and with which registers; the engine runs it. It is pure, like the decoder.
 */
#pragma once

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

enum detour_status {
    DETOUR_RUN,  /* run the copy, then call detour_continue, or detour_abandon if it faults */
    DETOUR_DONE, /* the state is the program's again, with its instruction pointer */
};

enum detour_status detour_begin(struct detour *detour, struct cpu_state *state);
enum detour_status detour_continue(struct detour *detour, struct cpu_state *state);

/* Makes the state that of a fault in the original. Returns the program's `fault_address`. */
uint64_t detour_abandon(struct detour *detour, struct cpu_state *state, uint64_t fault_address);

/* The rest is for the files of this folder. */

/* The stretch at `address`, joined with neighbours at the same distance as far as [low, high). */
struct stretch detour_stretch(struct detour *detour, uint64_t address, uint64_t low, uint64_t high);

/* The first address that the program could not access. */
struct obstacle {
    uint64_t address;
    bool writing;
};

/* Copy from and to the program's addresses. A write happens whole or not at all. */
bool detour_read(struct detour *detour, void *to, const struct memory_access *from,
                 struct obstacle *why);
bool detour_write(struct detour *detour, const struct memory_access *to, const void *from,
                  struct obstacle *why);
bool detour_can_write(struct detour *detour, const struct memory_access *to, struct obstacle *why);

/* Instructions that no change of address can redirect are worked out here instead of being run. */
bool is_imitated(const struct instruction *instruction);

/* Adds what it accesses to `done`. Stopped by an obstacle, it leaves the state as a fault would. */
bool imitate(struct detour *detour, struct cpu_state *state, struct obstacle *why);
