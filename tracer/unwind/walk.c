/* Follows a live stack through the tree. This runs for every read. */
#include "tracer/unwind/call_tree.h"

enum {
    LARGEST_GUESSED_FRAME = 1 << 20,
    /* Between a read and the library, or in a callback, lie at most this many other frames. */
    FRAMES_AROUND_IO_LIBRARY = 96,
};

static __attribute__((noinline)) struct frame_state
leave_odd_frame(struct call_tree *tree, struct stack_window *window, const struct call_node *node,
                uintptr_t stack_pointer, uintptr_t frame_pointer)
{
    struct odd_frame frame = {
        .module = &node->module->code,
        .window = window,
        .state = {.address = node->address - (node->callee != NULL),
                  .stack_pointer = stack_pointer,
                  .frame_pointer = frame_pointer},
    };
    if (tree->run_unwinder) {
        lock_acquire(&tree->lock);
        tree->run_unwinder(odd_frame_step, &frame);
        lock_release(&tree->lock);
    }
    if (!frame.stepped)
        return (struct frame_state){0};
    /* Like a return address, it must point past the start of the instruction that it stands for. */
    frame.state.address =
        frame_plain_address(frame.state.address) + (node->rule.base == FRAME_SIGNAL);
    return frame.state;
}

static bool read_word(void *window, uintptr_t address, uintptr_t *word)
{
    return stack_window_read(window, address, word);
}

static inline __attribute__((always_inline)) bool leave_frame(struct call_tree *tree,
                                                              struct stack_window *window,
                                                              const struct call_node *node,
                                                              struct frame_state *state)
{
    struct frame_rule rule = node->rule;
    uintptr_t base = state->stack_pointer;
    if (rule.base != FRAME_FROM_STACK_POINTER) {
        if ((rule.base == FRAME_SIGNAL || rule.base == FRAME_GUESSED) &&
            frame_leave_signal(state, rule.base == FRAME_SIGNAL, read_word, window))
            return state->address++;
        if (rule.base == FRAME_ODD || rule.base == FRAME_SIGNAL) {
            *state = leave_odd_frame(tree, window, node, base, state->frame_pointer);
            return state->address != 0;
        }
        if (rule.base == FRAME_OUTERMOST || state->frame_pointer < base ||
            (rule.base == FRAME_GUESSED && state->frame_pointer - base > LARGEST_GUESSED_FRAME))
            return false;
        base = state->frame_pointer;
    } else if (frame_lacks_stack_pointer(state)) {
        if (!rule.saved_frame_pointer || state->frame_pointer < base)
            return false;
        base = state->frame_pointer - rule.saved_frame_pointer - rule.size;
    }
    state->stack_pointer = base + rule.size;
    if (!rule.return_word)
        state->address = frame_take_link(state);
    else if (!stack_window_read(window, state->stack_pointer + rule.return_word * sizeof base,
                                &state->address))
        return false;
    state->address = frame_plain_address(state->address);
    frame_note_step(state, rule.base == FRAME_GUESSED);
    return state->address &&
           (!rule.saved_frame_pointer ||
            stack_window_read(window, state->stack_pointer + rule.saved_frame_pointer,
                              &state->frame_pointer));
}

static inline __attribute__((always_inline)) struct call_node *
caller_of(struct call_tree *tree, struct stack_window *window, struct call_node *node,
          struct frame_state *state)
{
    if (!leave_frame(tree, window, node, state))
        return NULL;
    struct call_node *first = __atomic_load_n(&node->callers, __ATOMIC_ACQUIRE);
    return __builtin_expect(first && first->address == state->address, 1)
               ? first
               : call_tree_branch(tree, node, state->address);
}

static __attribute__((noinline)) struct call_node *walk_to_end(struct call_tree *tree,
                                                               struct stack_window *window,
                                                               struct call_node *node,
                                                               struct frame_state state)
{
    for (struct call_node *caller; (caller = caller_of(tree, window, node, &state));)
        node = caller;
    return node;
}

static __attribute__((noinline)) struct call_node *walk_past_io_library(struct call_tree *tree,
                                                                        struct stack_window *window,
                                                                        struct call_node *node,
                                                                        struct frame_state state)
{
    struct call_node *kept = node;
    while (node->depth - kept->depth < FRAMES_AROUND_IO_LIBRARY) {
        struct call_node *caller = caller_of(tree, window, node, &state);
        if (!caller)
            break;
        if (node->module->code.holds_io_library)
            kept = caller;
        node = caller;
    }
    return node->module->code.holds_io_library ? node : kept;
}

struct call_node *call_tree_walk(struct call_tree *tree, struct stack_window *window,
                                 struct frame_state state, bool seek_io_library)
{
    struct call_node *node = __atomic_load_n(&tree->roots, __ATOMIC_ACQUIRE);
    if (!node || node->address != state.address)
        node = call_tree_branch(tree, NULL, state.address);
    if (!node || !state.stack_pointer)
        return node;
    while (node->hides_caller) {
        struct call_node *caller = caller_of(tree, window, node, &state);
        if (!caller)
            return node;
        node = caller;
    }
    if (tree->whole_stacks)
        return walk_to_end(tree, window, node, state);
    if (!seek_io_library)
        return node;
    if (__atomic_load_n(&node->module->code.unsearched_path, __ATOMIC_ACQUIRE))
        call_tree_search_for_io_library(tree, &node->module->code);
    return tree->has_io_library ? walk_past_io_library(tree, window, node, state) : node;
}
