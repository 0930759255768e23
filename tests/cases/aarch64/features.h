#pragma once

#include "case.h"

#include <sys/auxv.h>

static inline void need(unsigned long capability)
{
    if (!(getauxval(AT_HWCAP) & capability))
        _exit(EXIT_SKIP);
}
