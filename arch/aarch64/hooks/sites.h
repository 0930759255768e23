/* Finds a module's `svc` instructions. */
#pragma once

#include "common/elf/elf.h"

/* The first at or after `from`, or NULL. Uses vector registers. */
uint32_t *hook_site_from(const struct elf_image *image, uintptr_t from);
