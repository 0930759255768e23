/*
 * CPython's frames, read from its memory. Nothing in the interpreter is called and no lock of its
 * is taken: a thread's own frames stand still while it reads or loads, and every other pointer is
 * followed with a copy that may fail.
 */
#pragma once

#include "common/writer/writer.h"
#include "tracer/unwind/code_module.h"

enum {
    MOST_PYTHON_FRAMES = 1024
};

/* Where one version keeps things, in bytes from the start of each structure. */
struct python_layout {
    uint32_t first_interpreter;             /* in the runtime */
    uint32_t next_interpreter, first_state; /* in an interpreter */
    uint32_t next_state, thread_id, frame;  /* in a thread's state */
    uint32_t frame_in_call;                 /* in what that points to, in 3.11 and 3.12 */
    uint32_t previous, code, instruction, owner, copy_index;  /* in a frame */
    uint32_t file, name, lines, first_line, bytecode, copies; /* in a code object */
    uint32_t length, text_state, ascii_text;                  /* in a string */
    uint32_t bytes_size, bytes;                               /* in a bytes object */
};

struct python {
    uintptr_t runtime; /* 0 unless an interpreter of a known version is loaded */
    struct address_range module, evaluator;
    uint8_t minor_version;
    bool is_free_threaded;
    struct python_layout layout;
    char problem[160]; /* about one that is not known, until it has been noted; or "" */
};

/* Fills in `python` if this module holds an interpreter. */
void python_recognise(struct python *python, const struct code_module *module, const char *path);

/* What a host keeps for each thread. Starts zeroed. */
struct python_thread {
    uintptr_t state, interpreter; /* as last found */
};

struct python_reader {
    bool (*copy_in)(void *to, uintptr_t from, size_t size);
    uintptr_t thread_id; /* its pthread_t */
    struct python_thread *thread;
};

/* The id of the native stack that ends at `node`, with the thread's Python frames if it has any. */
struct call_tree;
struct call_node;
uint32_t python_stack_id(struct call_tree *tree, struct trace_stream *stream,
                         struct call_node *node, const struct python_reader *reader);
