/* What the files of this folder share. */
#pragma once

#include "arch/x86_64/detour/detour.h"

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
