/* Finds a function's call-frame instructions in .eh_frame. */
#pragma once

#include "tracer/unwind/code_module.h"

/* Reading past the end gives zeros. */
struct byte_cursor {
    const uint8_t *at, *end;
};

uint64_t cursor_read_fixed(struct byte_cursor *cursor, unsigned size);
uint64_t cursor_read_uleb(struct byte_cursor *cursor);
int64_t cursor_read_sleb(struct byte_cursor *cursor);
void cursor_skip(struct byte_cursor *cursor, uint64_t size);

struct frame_program {
    uintptr_t start; /* of the function */
    uint64_t code_alignment;
    int64_t data_alignment;
    bool is_signal_frame;
    struct byte_cursor common; /* the instructions that set up the first row */
    struct byte_cursor own;
};

/* `instruction` and the result are addresses in the module's image. */
bool frame_program_find(const struct code_module *module, uintptr_t instruction,
                        struct frame_program *program);
