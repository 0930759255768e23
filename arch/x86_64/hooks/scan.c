#include "arch/x86_64/hooks/scan.h"

#include <stdbool.h>

enum {
    FIRST_BYTE = 0x0f,
    SECOND_BYTE = 0x05,
    LANES = 16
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

uintptr_t scan_for_syscall(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start; (at = skip_without_pair(at, end)) + 1 < end; at++)
        if (is_candidate((const uint8_t *)at, end))
            return at;
    return end;
}
