/* What the detours of all processors have in common. Each has these types in its detour/detour.h.
 */
#pragma once

#include "arch/detour.h"

struct cpu_state;
struct detour;

enum detour_status {
    DETOUR_RUN,  /* run the copy, then call detour_continue, or detour_abandon if it faults */
    DETOUR_DONE, /* the state is the program's again, with its instruction pointer */
};

enum detour_status detour_begin(struct detour *detour, struct cpu_state *state);
enum detour_status detour_continue(struct detour *detour, struct cpu_state *state);

/* Makes the state that of a fault in the original. Returns the program's `fault_address`. */
uint64_t detour_abandon(struct detour *detour, struct cpu_state *state, uint64_t fault_address);

/* memory.c, for the processor's own files */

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

/* Before and after a copy that makes this access in the bounce page, `displacement` away. */
bool detour_fill_bounce(struct detour *detour, const struct memory_access *access,
                        int64_t displacement, struct obstacle *why);
void detour_empty_bounce(struct detour *detour, const struct memory_access *access,
                         int64_t displacement);

/* remote_signals.c */

/* Whether the signal that has stopped the thread came from a process, and not from a fault. */
bool remote_signal_was_sent(const struct remote_detour *remote);

/* Runs the copies of a detour that has begun. Returns the signal that one raised, or 0. */
int remote_finish(struct remote_detour *remote, struct detour *detour, struct cpu_state *state,
                  enum detour_status status);

/* The processor's own, for one copy. */
int remote_run_copy(struct remote_detour *remote, const struct detour *detour,
                    struct cpu_state *state);
