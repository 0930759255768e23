/* How to get from a frame to its caller's, distilled from the call-frame information. */
#pragma once

#include "tracer/unwind/code_module.h"

enum frame_base {
    FRAME_FROM_STACK_POINTER,
    FRAME_FROM_FRAME_POINTER,
    FRAME_GUESSED,   /* no information: the frame pointer is followed, if it looks like one */
    FRAME_ODD,       /* described by a DWARF expression or another register: work for libunwind */
    FRAME_SIGNAL,    /* odd too, and its caller was interrupted rather than calling */
    FRAME_OUTERMOST, /* has no caller */
};

/* The caller's stack pointer is the base register plus `size`. The places count from there. */
struct frame_rule {
    int32_t size;
    int16_t saved_frame_pointer; /* 0 where the register is still the caller's */
    int8_t return_word;          /* 0 where the return address is still in a register */
    uint8_t base;
};

struct frame_rule frame_rule_at(const struct code_module *module, uintptr_t instruction);
