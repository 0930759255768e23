/* Carries out a plan: builds a stub for each site, and patches the module to jump there. */
#pragma once

#include "arch/x86_64/hooks/plan.h"

/* No other thread may be running the module's code. False, with nothing patched, if the system
 * forbids it or the plan is for other code. */
bool stubs_install(const struct elf_image *image, const struct hook_plan *plan);
