/* Walks one thread's Python frames. For python_stacks.c. */
#pragma once

#include "tracer/unwind/python.h"

enum {
    PYTHON_BLOCK_SIZE = 256, /* aligned, so that none reaches into a page that a field does not */
};

struct python_walk {
    const struct python *python;
    const struct python_reader *reader;
    uintptr_t next_frame;
    unsigned steps;
    unsigned evaluations; /* the native calls of the evaluator that have been left */
    struct {
        uintptr_t start;
        uint64_t words[PYTHON_BLOCK_SIZE / sizeof(uint64_t)];
    } blocks[2]; /* copies: one from among the frames, and one of all else */
};

struct python_step {
    uintptr_t code;
    uint64_t identity; /* of the code, whose address another may have had before */
    uint32_t instruction;
    unsigned evaluation;
};

void python_walk_start(struct python_walk *walk, const struct python *python,
                       const struct python_reader *reader);

/* From the innermost. False at the end. */
bool python_walk_next(struct python_walk *walk, struct python_step *step);

/* Writes a code note's text, and returns its size; or 0 if that is no code object. */
size_t python_describe_code(struct python_walk *walk, uintptr_t code,
                            struct trace_python_code_note *note, char *text, size_t capacity);
