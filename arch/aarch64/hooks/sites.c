#include "arch/aarch64/hooks/sites.h"

#include "arch/context.h"
#include "arch/syscall.h"

enum {
    CALL_SEARCH_BLOCK = 64,
    FUNCTION_OVERRUN = 64, /* the unwind rules of clone may end just before its system call */
};

/* In entry.S. Skips whole blocks that hold no `svc`. */
const uint32_t *skip_blocks_without_call(const uint32_t *at, const uint32_t *end);

static bool is_loaded_as_constant(const uint32_t *word, struct address_range function)
{
    for (const uint32_t *at = (const uint32_t *)function.start; (uintptr_t)at < function.end;
         at++) {
        bool loads_literal = (*at & 0x3b000000) == 0x18000000;
        size_t words = *at >> 31 && *at >> 26 & 1 ? 4 : (*at >> 30 & 1) + 1;
        if (loads_literal && (size_t)(word - (at + ((int32_t)(*at << 8) >> 13))) < words)
            return true;
    }
    return false;
}

/* Unwinders and debuggers know a signal frame by these very words. */
static bool is_signal_return(const uint32_t *word)
{
    const uint32_t sets_x8 = 0xd2800008;
    return word[-1] == (sets_x8 | SYS_rt_sigreturn << 5);
}

/* Past the last function, constants may begin at once. */
static bool is_run_into(const uint32_t *word, struct address_range function)
{
    for (const uint32_t *at = (const uint32_t *)function.end - 1; at < word; at++) {
        bool jumps = (*at & 0xfc000000) == 0x14000000 || (*at & 0xfe200000) == 0xd6000000;
        if (jumps)
            return false;
    }
    return true;
}

/* Constants share the segment, so only the unwind tables tell what is code. */
static bool is_site(const struct elf_image *image, struct address_range code, const uint32_t *word)
{
    struct elf_function function;
    uintptr_t address = (uintptr_t)word;
    if (!elf_function_before(image, address, &function) ||
        !range_holds(code, function.code.start) || function.code.end > code.end ||
        address >= function.code.end + FUNCTION_OVERRUN || !is_run_into(word, function.code))
        return false;
    return address == function.code.start ||
           !(is_signal_return(word) || is_loaded_as_constant(word, function.code));
}

static const uint32_t *scan(const uint32_t *at, const uint32_t *end)
{
    for (; at < end; at++) {
        if ((uintptr_t)at % CALL_SEARCH_BLOCK == 0)
            at = skip_blocks_without_call(at, end);
        if (at < end && *at == CALL_INSTRUCTION_WORD)
            break;
    }
    return at;
}

uint32_t *hook_site_from(const struct elf_image *image, uintptr_t from)
{
    const struct frame_index *index = elf_frame_index(image);
    struct elf_function last;
    if (!index || !index->count)
        return NULL;
    from = MAX(from, (uintptr_t)index + index->entries->function);
    uintptr_t limit = elf_function_before(image, UINTPTR_MAX, &last)
                          ? last.code.end + FUNCTION_OVERRUN
                          : UINTPTR_MAX;
    FOR_EACH_SEGMENT(segment, image) {
        struct address_range code = elf_segment_range(image, segment);
        const uint32_t *at = (const uint32_t *)roundup(MAX(from, code.start), sizeof *at);
        const uint32_t *end = (const uint32_t *)(MIN(limit, code.end) & -sizeof *at);
        for (; segment_is_code(segment) && (at = scan(at, end)) < end; at++)
            if (is_site(image, code, at))
                return (uint32_t *)at;
    }
    return NULL;
}
