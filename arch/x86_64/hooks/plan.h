/* Finds a module's `syscall` instructions, and how each can make room for a jump. */
#pragma once

#include "arch/x86_64/decode/emit.h"
#include "common/elf/image.h"

/* With nothing to move, the instruction becomes a breakpoint: slower, and always possible. */
struct hook_site {
    uint32_t offset; /* of the instruction, from the start of the module */
    uint8_t before;  /* bytes of whole instructions that move to the stub with it */
    uint8_t after;
    uint8_t before_fixup; /* where in those bytes a RIP-relative distance is, or 0 */
    uint8_t after_fixup;
    uint32_t checksum; /* of all those bytes, to refuse a plan made for other code */
};

enum {
    HOOK_SITE_LIMIT = 16384
};

struct hook_plan {
    uint32_t count;
    uint32_t unhooked; /* found, but past the limit */
    struct hook_site sites[HOOK_SITE_LIMIT];
};

uint32_t hook_site_checksum(uintptr_t module_start, const struct hook_site *site);

/* Both use vector registers. */
bool hook_plan_may_have_sites(const struct elf_image *image);
void hook_plan_make(const struct elf_image *image, struct hook_plan *plan);

/*
 * Builds a stub for each site, and patches the module to jump there. False, with nothing patched,
 * if the system forbids it or the plan is for other code.
 */
bool stubs_install(const struct elf_image *image, struct hook_plan *plan, bool (*may_trap)(void));
