/* The call tree of this process, walked over the live stack of the thread that reads. */
#include "preload/stacks.h"

#include "common/raw_memory.h"
#include "tracer/loads/host.h"
#include "tracer/unwind/call_tree.h"
#include "tracer/unwind/odd_frames.h"

#include <errno.h>

enum {
    FARTHEST_WIDENING = 64 * RAW_PAGE_SIZE,
    NO_SUCH_MASK_OPERATION = -1,
};

static bool widen_window(struct stack_window *window, uintptr_t address);

static struct call_tree tree;
static __thread struct stack_window own_stack = {.move = widen_window};

/* The kernel reads the mask before it refuses the operation, so this changes nothing. */
static bool pages_are_readable(uintptr_t start, uintptr_t end)
{
    for (uintptr_t page = start; page < end; page += RAW_PAGE_SIZE)
        if (raw_syscall(SYS_rt_sigprocmask, NO_SUCH_MASK_OPERATION, page, 0, sizeof(uint64_t)) !=
            -EINVAL)
            return false;
    return start < end;
}

/* The window comes to cover the thread's stack, and starts afresh on a coroutine's. */
static bool widen_window(struct stack_window *window, uintptr_t address)
{
    uintptr_t start = page_down(address), end = start + RAW_PAGE_SIZE;
    uintptr_t old_start = window->start, old_end = old_start + window->size;
    if (window->size && start - old_end < FARTHEST_WIDENING && pages_are_readable(old_end, end))
        start = old_start;
    else if (window->size && old_start - start < FARTHEST_WIDENING &&
             pages_are_readable(start, old_start))
        end = old_end;
    else if (!pages_are_readable(start, end))
        return false;
    window->start = start;
    window->size = end - start;
    return true;
}

void stacks_start(bool whole_stacks)
{
    tree.whole_stacks = whole_stacks;
    if (whole_stacks && odd_frames_start())
        tree.run_unwinder = host_on_work_stack;
}

void stacks_module_loaded(const char *path, const struct elf_image *image)
{
    struct code_module module = code_module_of(path, image, image->bias);
    if (range_holds(module.span, (uintptr_t)stacks_start))
        module.role = MODULE_TRACER;
    call_tree_add_module(&tree, &module);
}

void stacks_code_unmapped(uintptr_t start, size_t size)
{
    call_tree_unmap(&tree, start, size);
}

uint32_t stacks_of_call(struct trace_stream *stream, const struct call_origin *origin)
{
    struct frame_state state = {origin->instruction, origin->stack_pointer, origin->frame_pointer};
    return call_tree_stack_id(&tree, stream,
                              call_tree_walk(&tree, &own_stack, state, !origin->runtime_file));
}

static struct call_node *walk_from_load(const mcontext_t *state)
{
    const greg_t *registers = state->gregs;
    struct frame_state first = {registers[REG_RIP], registers[REG_RSP], registers[REG_RBP]};
    return call_tree_walk(&tree, &own_stack, first, true);
}

uint32_t stacks_of_load(struct trace_stream *stream, const mcontext_t *state)
{
    return call_tree_stack_id(&tree, stream, walk_from_load(state));
}

enum load_stack_kind stacks_load_kind(const mcontext_t *state, uint32_t *return_offset)
{
    const struct call_node *last = tree.whole_stacks ? NULL : walk_from_load(state);
    if (!last || last->hides_caller || last->depth > 2)
        return LOAD_STACK_VARIES;
    const struct call_node *load = last->callee;
    if (!load)
        return LOAD_STACK_FIXED;
    if (!load->hides_caller || load->rule.base != FRAME_FROM_RSP)
        return LOAD_STACK_VARIES;
    *return_offset = load->rule.size - sizeof(uintptr_t);
    return LOAD_STACK_BY_CALLER;
}

void stacks_before_fork(void)
{
    lock_acquire(&tree.lock);
}

void stacks_after_fork(bool in_child)
{
    if (in_child)
        tree.lock = (struct lock){0};
    else
        lock_release(&tree.lock);
}
