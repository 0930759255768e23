/* What a seccomp filter that the program is about to install would do to a system call. */
#pragma once

#include <stdint.h>

enum verdict {
    VERDICT_ALLOWED,
    VERDICT_FAILS,
    VERDICT_FATAL
};

/* `filter` is the program's struct sock_fprog. The call's other arguments count as zero. */
enum verdict seccomp_verdict(uintptr_t filter, int number, uint64_t third_argument);
