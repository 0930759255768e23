/* `--loads step`: a fault begins a detour, and the trap after its copy ends it. */
#pragma once

#include "tracer/loads/step/stepper.h"

#include <signal.h>
#include <ucontext.h>

struct single_step {
    struct stepper stepper;
    uint64_t own_trap_flag; /* set in a program that steps itself */
};

/* Reads and decodes the program's instruction at `address`. */
bool fetch_instruction(struct instruction *instruction, uint64_t address);

/* The instruction at the context has met a guard. False if it cannot be redirected. */
bool single_step_begin(struct single_step *step, ucontext_t *context);

/* A signal from the slot. False if the program is to get it, as `info` and `context` now say. */
bool single_step_signal(struct single_step *step, siginfo_t *info, ucontext_t *context);
