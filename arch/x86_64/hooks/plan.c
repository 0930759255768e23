#include "arch/x86_64/hooks/plan.h"

#include "arch/hooks.h"
#include "common/raw_memory.h"
#include "common/syscalls.h"

enum {
    FIRST_BYTE = 0x0f,
    SECOND_BYTE = 0x05,
    LANES = 16,
    ROOM_BEFORE = STUB_ENTER - sizeof(int32_t),
    ROOM_AFTER = STUB_SIZE - STUB_RESUME - JUMP_SIZE
};

/* Most false matches lie in a 32-bit distance and have a zero next, which no compiler
 * puts there. */
static bool is_candidate(const uint8_t *at, uintptr_t end)
{
    return at[0] == FIRST_BYTE && at[1] == SECOND_BYTE && ((uintptr_t)at + 2 == end || at[2] != 0);
}

__attribute__((target("sse2"))) static uintptr_t skip_without_pair(uintptr_t at, uintptr_t end)
{
    typedef char lanes __attribute__((vector_size(LANES), aligned(1), may_alias));
    for (; at + LANES < end; at += LANES) {
        lanes pairs =
            (lanes)((*(const lanes *)at == FIRST_BYTE) & (*(const lanes *)(at + 1) == SECOND_BYTE));
        unsigned found = __builtin_ia32_pmovmskb128(pairs);
        if (found)
            return at + __builtin_ctz(found);
    }
    return at;
}

/* The first address from `start` on that may hold a `syscall` instruction, or `end`. */
static uintptr_t scan_for_syscall(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start; (at = skip_without_pair(at, end)) + 1 < end; at++)
        if (is_candidate((const uint8_t *)at, end))
            return at;
    return end;
}

uint32_t hook_site_checksum(uintptr_t module_start, const struct hook_site *site)
{
    const uint8_t *code = (const uint8_t *)(module_start + site->offset - site->before);
    uint32_t hash = site->before_fixup << 8 | site->after_fixup;
    for (int i = 0; i < site->before + SYSCALL_INSTRUCTION_SIZE + site->after; i++)
        hash = (hash ^ code[i]) * 16777619;
    return hash;
}

/* Takes in one more instruction before the window. Nothing may branch into a window's middle. */
static bool widen_before(const struct function_map *map, size_t at, struct hook_site *site)
{
    size_t start = at - site->before;
    if (start == 0 || map->bytes[start].branch_target)
        return false;
    const struct code_byte *previous = &map->bytes[start - 1];
    while (!previous->length)
        previous--;
    if (!previous->movable || site->before + previous->length > ROOM_BEFORE ||
        (previous->fixup && site->before_fixup))
        return false;
    site->before_fixup =
        site->before_fixup ? site->before_fixup + previous->length : previous->fixup;
    site->before += previous->length;
    return true;
}

static bool widen_after(const struct function_map *map, size_t at, struct hook_site *site,
                        bool *ended)
{
    const struct code_byte *next = &map->bytes[at + SYSCALL_INSTRUCTION_SIZE + site->after];
    if (*ended || !(next->movable || next->returns) || next->branch_target ||
        site->after + next->length > ROOM_AFTER || (next->fixup && site->after_fixup))
        return false;
    if (next->fixup)
        site->after_fixup = site->after + next->fixup;
    site->after += next->length;
    *ended = next->returns;
    return true;
}

static bool jump_fits(const struct hook_site *site)
{
    return site->before + SYSCALL_INSTRUCTION_SIZE + site->after >= JUMP_SIZE;
}

/* The safest window starts with an instruction that holds the whole jump, usually the `mov` of the
 * call's number: the others stay intact even for a branch that decoding could not see. */
static bool fit_in_one_instruction(const struct function_map *map, size_t at,
                                   struct hook_site *site)
{
    while (widen_before(map, at, site))
        if (map->bytes[at - site->before].length >= JUMP_SIZE)
            return true;
    return false;
}

static bool fit_across_instructions(const struct function_map *map, size_t at,
                                    struct hook_site *site)
{
    bool ended = false;
    while (!jump_fits(site) && widen_before(map, at, site))
        continue;
    while (!jump_fits(site) && widen_after(map, at, site, &ended))
        continue;
    return jump_fits(site);
}

/* Unwinders and debuggers know a signal frame by these very bytes. */
static bool is_signal_return(const struct function_map *map, size_t at)
{
    static const uint8_t SETS_NUMBER[] = {0x48, 0xc7, 0xc0, SYS_rt_sigreturn, 0, 0, 0};
    return at >= sizeof SETS_NUMBER &&
           memcmp((const char *)map->decoded.start + at - sizeof SETS_NUMBER, SETS_NUMBER,
                  sizeof SETS_NUMBER) == 0;
}

/* Only a `mov` of its number to eax is replaced, so a thread that a signal stopped there is safe.
 */
static bool may_wait(const uint8_t *instruction, const struct hook_site *site)
{
    enum {
        MOVE_TO_EAX = 0xb8
    };
    uint32_t number;
    if (site->before != JUMP_SIZE || site->after || instruction[-JUMP_SIZE] != MOVE_TO_EAX)
        return false;
    memcpy(&number, instruction - sizeof number, sizeof number);
    return syscall_lookup(number)->role == SYSCALL_IGNORED && number != SYS_ioctl &&
           number != SYS_process_vm_readv && number != SYS_process_vm_writev &&
           !syscall_hides_reads(number, (long[6]){0});
}

static void plan_site(struct function_map *map, uintptr_t address, uintptr_t module_start,
                      struct hook_plan *plan)
{
    size_t at = address - map->decoded.start;
    if (!map->bytes[at].is_syscall || is_signal_return(map, at))
        return;
    if (plan->count == HOOK_SITE_LIMIT) {
        plan->unhooked++;
        return;
    }
    const struct hook_site bare = {.offset = address - module_start};
    struct hook_site single = bare, several = bare, site = bare;
    if (fit_in_one_instruction(map, at, &single))
        site = single;
    else if (fit_across_instructions(map, at, &several))
        site = several;
    site.may_wait = may_wait((const uint8_t *)address, &site);
    site.checksum = hook_site_checksum(module_start, &site);
    plan->sites[plan->count++] = site;

    /* What this site has moved, the next one cannot. */
    for (size_t i = 0; i < site.after; i++)
        map->bytes[at + SYSCALL_INSTRUCTION_SIZE + i].movable = false;
}

static void plan_segment(const struct elf_image *image, struct address_range code,
                         struct function_map *map, struct hook_plan *plan)
{
    uintptr_t module_start = elf_image_span(image).start;
    for (uintptr_t at = code.start; (at = scan_for_syscall(at, code.end)) < code.end; at++) {
        struct elf_function function;
        if (!elf_function_before(image, at, &function) || !range_holds(code, function.code.start) ||
            at >= function.code.end + FUNCTION_OVERRUN)
            continue;
        if (map->decoded.start != function.code.start)
            function_map_decode(map, &function, code.end);
        if (range_holds(map->decoded, at))
            plan_site(map, at, module_start, plan);
    }
}

bool hook_plan_may_have_sites(const struct elf_image *image)
{
    FOR_EACH_SEGMENT(segment, image) {
        struct address_range code = elf_segment_range(image, segment);
        if (segment_is_code(segment) && scan_for_syscall(code.start, code.end) < code.end)
            return true;
    }
    return false;
}

void hook_plan_make(const struct elf_image *image, struct hook_plan *plan)
{
    struct function_map *map = raw_allocate(sizeof *map);
    plan->count = 0;
    plan->unhooked = !map;
    if (!map)
        return;
    FOR_EACH_SEGMENT(segment, image)
        if (segment_is_code(segment))
            plan_segment(image, elf_segment_range(image, segment), map, plan);
    raw_free(map, sizeof *map);
}
