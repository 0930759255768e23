/* Carries out a plan: builds a stub for each site, and patches the module to jump there. */
#pragma once

#include "preload/hooks/plan.h"

/* No other thread may be running the module's code. False, with nothing patched, if the system
 * forbids it or the plan is for other code. */
bool stubs_install(const struct elf_image *image, const struct hook_plan *plan);

/* Frees the stubs of modules that lay in this range. */
void stubs_forget(uintptr_t start, size_t size);

struct stub_position {
    bool before_call;   /* on its way to the dispatcher */
    uintptr_t original; /* the address that this one stands for */
};

/* These two are for signal handlers. */
bool stubs_locate(uintptr_t address, struct stub_position *position);

/* The stub for a site that was made a breakpoint at `address`, or 0. */
uintptr_t stubs_for_breakpoint(uintptr_t address);
