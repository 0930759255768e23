/*
 * Every stack seen in one address space, as a tree whose roots are the instructions that read and
 * whose branches are their callers. A node keeps the rule for leaving its frame, so walking a
 * known stack takes no lock, searches no table and stores nothing.
 */
#pragma once

#include "arch/context.h"
#include "common/writer/writer.h"
#include "tracer/unwind/python.h"

/* Reads a program's stack without faulting, whatever its unwind tables claim. */

/* The program's bytes from `start` can be read here at their address plus `shift`. */
struct stack_window {
    uintptr_t start;
    size_t size;
    uintptr_t shift;
    bool (*move)(struct stack_window *window, uintptr_t address); /* false: it is unreadable */
};

static inline bool stack_window_read(struct stack_window *window, uintptr_t address,
                                     uintptr_t *word)
{
    if (__builtin_expect(address % sizeof *word, 0))
        return false;
    if (__builtin_expect(address - window->start >= window->size, 0) &&
        !window->move(window, address))
        return false;
    *word = *(const uintptr_t *)(address + window->shift);
    return true;
}

enum {
    CALL_TREE_DEPTH = 512
};

struct tree_module {
    struct code_module code;
    struct tree_module *next;
    struct call_node *nodes;
};

struct call_node {
    uintptr_t address; /* 0 once its code is gone */
    struct call_node *callers;
    struct frame_rule rule;
    struct tree_module *module;
    uint32_t stack_id; /* 0 until a stack ends here */
    uint16_t depth;    /* 1 at a root */
    bool hides_caller; /* in libc or the shim, so that a walk goes on to the next frame */
    struct call_node *siblings[2]; /* a digital search tree over the bits of a hash */
    struct call_node *callee;
    struct call_node *next_in_module;
};

/* The shim's frames are left out of a stack's note. */
static inline bool call_node_is_noted(const struct call_node *node)
{
    return node->module->code.role != MODULE_TRACER || !node->callee;
}

/* Starts zeroed but for the first two fields. */
struct call_tree {
    bool whole_stacks;
    void (*run_unwinder)(void (*work)(void *), void *argument); /* NULL: no odd frames */

    struct call_node *roots;
    bool has_io_library;
    unsigned searches_that_found; /* one, in a module that exports none */
    struct python python;         /* the host looks for it, with whole stacks */
    struct known_id *known_ids;   /* of its stacks and code objects */

    struct lock lock; /* for every change, and all that follows */
    struct tree_module *modules;
    struct tree_module elsewhere; /* generated code */
    struct tree_slab *slabs;
    size_t node_count;
    bool is_full, told_full;
    uint64_t addresses[CALL_TREE_DEPTH]; /* a note in the making */
    struct python_notes *python_notes;   /* likewise; or NULL */
};

/* The tree keeps a copy of the module and its path. */
void call_tree_add_module(struct call_tree *tree, const struct code_module *code);
void call_tree_unmap(struct call_tree *tree, uintptr_t start, size_t size);
void call_tree_clear(struct call_tree *tree);

/*
 * The outermost frame worth keeping: the last of all with whole stacks, else the caller of the
 * outermost frame in an I/O library (see formats.h) if `seek_io_library`, else the first frame
 * outside libc. NULL without memory.
 */
struct call_node *call_tree_walk(struct call_tree *tree, struct stack_window *window,
                                 struct frame_state state, bool seek_io_library);

/* Where the return address lies that alone decided a walk from `state` to `last`; or 0. */
static inline uintptr_t call_tree_caller_place(const struct call_tree *tree,
                                               const struct call_node *last,
                                               struct frame_state state)
{
    const struct call_node *first = last && !tree->whole_stacks ? last->callee : NULL;
    bool is_decided = first && !first->callee && first->hides_caller && !last->hides_caller &&
                      first->rule.base == FRAME_FROM_STACK_POINTER;
    if (!is_decided)
        return 0;
    if (!first->rule.return_word)
        return CALLER_IN_REGISTER;
    return state.stack_pointer + first->rule.size + first->rule.return_word * sizeof(uintptr_t);
}

uint32_t call_tree_define_stack(struct call_tree *tree, struct trace_stream *stream,
                                struct call_node *node);

/* The id of the stack that ends at `node`, or 0. Its note is written the first time. */
static inline uint32_t call_tree_stack_id(struct call_tree *tree, struct trace_stream *stream,
                                          struct call_node *node)
{
    if (!node)
        return 0;
    uint32_t id = __atomic_load_n(&node->stack_id, __ATOMIC_ACQUIRE);
    return id ? id : call_tree_define_stack(tree, stream, node);
}

/* An id by the hash of what it stands for, or 0. The second needs the lock. */
uint32_t call_tree_known_id(struct call_tree *tree, uint64_t hash);
void call_tree_keep_id(struct call_tree *tree, uint64_t hash, uint32_t id);

struct python_notes {
    uint16_t places[CALL_TREE_DEPTH];
    struct trace_python_frame frames[MOST_PYTHON_FRAMES + 1];
    char code[1 << 20];
};

/* For the walk: finds or adds a caller of `callee`, or a root if that is NULL. */
struct call_node *call_tree_branch(struct call_tree *tree, struct call_node *callee,
                                   uintptr_t address);
void call_tree_search_for_io_library(struct call_tree *tree, struct code_module *module);

/* Steps over the frames that a frame_rule cannot describe, through libunwind. */

/* Loads libunwind where the program cannot see it. Call it while the process has one thread. */
bool odd_frames_start(void);

struct odd_frame {
    const struct code_module *module;
    struct stack_window *window;
    struct frame_state state; /* its address lies within the frame's current instruction */
    bool stepped;             /* if so, `state` is the caller's, with a return address */
};

/* Takes a struct odd_frame. Uses vector registers and much stack, and one thread at a time. */
void odd_frame_step(void *argument);
