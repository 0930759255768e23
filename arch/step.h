/* `--loads step` in the traced process: a fault begins a detour, and a trap ends it. */
#pragma once

#include "arch/context.h"

struct recorder;
struct stepper; /* one for each thread */

/* NULL if no executable memory can be had. */
struct stepper *stepper_create(struct recorder *recorder);

/* The instruction at the context has met a guard. False if it cannot be redirected. */
bool stepper_enter(struct stepper *stepper, ucontext_t *context);

/* Whether the thread is in a detour, or on its way. */
bool stepper_is_running(const struct stepper *stepper);

/* A signal from a detour. False if the program is to get it, as `info` and `context` now say. */
bool stepper_signal(struct stepper *stepper, siginfo_t *info, ucontext_t *context);

/* The stepper passes to another thread. */
void stepper_reset(struct stepper *stepper);
