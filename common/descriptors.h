/* For helper processes, which must not keep the user's pipes and terminals open. */
#pragma once

#include "arch/syscall.h"

#include <sys/resource.h>

static inline void descriptors_close_all_but(int kept)
{
    if ((kept == 0 || raw_syscall(SYS_close_range, 0, kept - 1, 0) == 0) &&
        raw_syscall(SYS_close_range, kept + 1, ~0U, 0) == 0)
        return;
    struct rlimit limit = {0}; /* before Linux 5.9 */
    raw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
    for (rlim_t fd = 0; fd < limit.rlim_cur; fd++)
        if (fd != (rlim_t)kept)
            raw_syscall(SYS_close, fd);
}
