/*
 * Runs a thread's detours in a slot of executable memory, and records what they access. Any
 * instruction can take this way, so it is also what translated code falls back on.
 */
#pragma once

#include "arch/step.h"
#include "detour/detour.h"
#include "tracer/loads/record/folding.h"

struct stepper {
    struct detour detour;
    struct recorder *recorder;
    uint8_t *slot;
    const void *after_copy; /* where the slot jumps to; NULL for a breakpoint */
    uint64_t guards_generation;
    uint64_t own_trap_flag; /* set in a program that steps itself */
    bool running;           /* the thread is in the slot, or on its way */
    struct step_log log;
    _Alignas(DETOUR_BOUNCE_ALIGNMENT) uint8_t bounce[DETOUR_BOUNCE_SIZE];
};

/* These leave the state either in the slot, with `running` set, or back in the program. */
void stepper_begin(struct stepper *stepper, const struct instruction *instruction,
                   struct cpu_state *state, const void *after_copy);
void stepper_continue(struct stepper *stepper, struct cpu_state *state);

/* The copy faulted. Puts the state back at the original, and returns the program's address. */
uint64_t stepper_abandon(struct stepper *stepper, struct cpu_state *state, uint64_t fault_address);

/* The rest is the processor's own. */

/* Adds any register that the instruction needs and that neither a signal nor a call-out saves. */
void stepper_complete_state(const struct instruction *instruction, struct cpu_state *state);

/* Puts the detour's copy there, with the way on. */
void stepper_fill_slot(struct stepper *stepper, const struct cpu_state *state);

/* Of a signal handler. The vector registers are not copied: the state points at those in the signal
 * frame. */
void context_get(const ucontext_t *context, struct cpu_state *state);
void context_set(ucontext_t *context, const struct cpu_state *state);
