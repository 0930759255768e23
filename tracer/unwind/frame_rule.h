/* How to get from a frame to its caller's, distilled from the call-frame information of x86-64. */
#pragma once

#include "tracer/unwind/code_module.h"

enum frame_base {
    FRAME_FROM_RSP,
    FRAME_FROM_RBP,
    FRAME_GUESSED,   /* no information: rbp is taken for a frame pointer, if it looks like one */
    FRAME_ODD,       /* described by a DWARF expression or another register: work for libunwind */
    FRAME_SIGNAL,    /* odd too, and its caller was interrupted rather than calling */
    FRAME_OUTERMOST, /* has no caller */
};

/* The caller's rsp is the base register plus `size`; the return address lies just below that. */
struct frame_rule {
    int32_t size;
    int16_t saved_rbp; /* from the caller's rsp; 0 where rbp is still the caller's */
    uint8_t base;
};

struct frame_rule frame_rule_at(const struct code_module *module, uintptr_t instruction);
