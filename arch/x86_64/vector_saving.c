#include "arch/machine.h"

#include <cpuid.h>

enum vector_saving vector_saving_here(void)
{
    /* The values that call_on_stack in machine.S tells apart. */
    enum {
        WITH_FXSAVE = 1,
        WITH_XSAVE,
        WITH_XSAVEC
    };
    const unsigned FEATURES = 1, SAVED_STATE = 0xd;
    unsigned a, b, c, d;
    __cpuid(FEATURES, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return (enum vector_saving)WITH_FXSAVE;
    __cpuid_count(SAVED_STATE, 1, a, b, c, d);
    return (enum vector_saving)(a & bit_XSAVEC ? WITH_XSAVEC : WITH_XSAVE);
}
