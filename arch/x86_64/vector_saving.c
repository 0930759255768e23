#include "arch/machine.h"

#include <sys/platform/x86.h>

enum vector_saving vector_saving_here(void)
{
    /* The values that call_on_stack in machine.S tells apart. */
    enum {
        WITH_FXSAVE = 1,
        WITH_XSAVE,
        WITH_XSAVEC
    };
    return (enum vector_saving)(CPU_FEATURE_ACTIVE(XSAVEC)  ? WITH_XSAVEC
                                : CPU_FEATURE_ACTIVE(XSAVE) ? WITH_XSAVE
                                                            : WITH_FXSAVE);
}
