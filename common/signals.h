/* Signals as the kernel takes them. */
#pragma once

#include "arch/libc.h"

typedef uint64_t signal_mask;

enum {
    LAST_SIGNAL = 64,
    HAS_RESTORER = 0x04000000, /* SA_RESTORER */
};

#define SIGNAL_BIT(number) ((signal_mask)1 << ((number)-1))

struct kernel_action {
    uintptr_t handler;
    uint64_t flags;
    uintptr_t restorer;
    signal_mask mask;
};

static inline bool has_handler(const struct kernel_action *action)
{
    return action->handler > (uintptr_t)SIG_IGN;
}
