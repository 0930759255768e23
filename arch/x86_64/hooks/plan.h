/* Finds a module's `syscall` instructions, and how each can make room for a jump. */
#pragma once

#include "arch/x86_64/decode/emit.h"
#include "common/elf/elf.h"

/* One function's instructions, decoded from its start so that their bounds are certain. */
struct code_byte {
    uint8_t length; /* of the instruction that starts here, or 0 */
    uint8_t fixup;  /* where in it a RIP-relative distance is, or 0 */
    bool is_syscall : 1;
    bool movable : 1; /* does the same at another address, and goes on to the next one */
    bool returns : 1;
    bool branch_target : 1; /* of a branch within the function */
};

enum {
    FUNCTION_SIZE_LIMIT = 1 << 20,
    FUNCTION_OVERRUN = 64
};

struct function_map {
    struct address_range decoded;
    struct code_byte bytes[FUNCTION_SIZE_LIMIT + FUNCTION_OVERRUN + INSTRUCTION_MAX_LENGTH];
};

/* Stops at `code_end`, and at bytes that are no instruction. */
void function_map_decode(struct function_map *map, const struct elf_function *function,
                         uintptr_t code_end);

/* With nothing to move, the instruction becomes a breakpoint: slower, and always possible. */
struct hook_site {
    uint32_t offset; /* of the instruction, from the start of the module */
    uint8_t before;  /* bytes of whole instructions that move to the stub with it */
    uint8_t after;
    uint8_t before_fixup; /* where in those bytes a RIP-relative distance is, or 0 */
    uint8_t after_fixup;
    bool may_wait;     /* for hooks_install_rest */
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
