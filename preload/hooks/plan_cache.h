/* Keeps each module's plan in the trace folder, so that only its first process pays
 * for decoding. */
#pragma once

#include "preload/hooks/plan.h"

/* `identity` differs between any two builds of a module. A loaded plan lies within the code. */
bool plan_cache_load(const char *folder, uint64_t identity, const struct elf_image *image,
                     struct hook_plan *plan);
void plan_cache_store(const char *folder, uint64_t identity, const struct hook_plan *plan);
