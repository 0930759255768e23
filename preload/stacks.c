/* The call tree of this process, walked over the live stack of the thread that reads. */
#include "preload/shim.h"

#include "common/raw_memory.h"
#include "tracer/unwind/call_tree.h"

enum {
    FARTHEST_WIDENING = 256 << 10,
    LOADS_BETWEEN_SEARCHES = 256,
    NO_SUCH_MASK_OPERATION = -1,
    POPULATE_READ = 22, /* MADV_POPULATE_READ, since Linux 5.14 */
};

void __tsan_init(void) __attribute__((weak, visibility("default")));
static bool widen_window(struct stack_window *window, uintptr_t address);

static struct call_tree tree;
static __thread struct stack_window own_stack = {.move = widen_window};

/* Where this thread's stack stood at its last load, if that was in no HDF5 call. */
static __thread struct {
    uintptr_t stack_pointer;
    uint32_t loads_left;
} outside_io_library;

/* The kernel reads the mask before it refuses the operation, so this changes nothing. valgrind
 * would complain of both. */
static bool pages_are_readable(uintptr_t start, uintptr_t end)
{
    if (session.under_valgrind)
        return start < end && raw_syscall(SYS_madvise, start, end - start, POPULATE_READ) == 0;
    for (uintptr_t page = start; page < end; page += page_size())
        if (raw_syscall(SYS_rt_sigprocmask, NO_SUCH_MASK_OPERATION, page, 0, sizeof(uint64_t)) !=
            -EINVAL)
            return false;
    return start < end;
}

/* The window comes to cover the thread's stack, and starts afresh on a coroutine's. */
static bool widen_window(struct stack_window *window, uintptr_t address)
{
    uintptr_t start = page_down(address), end = start + page_size();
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
    /* The loader would call malloc, and that of clang's ThreadSanitizer crashes this early. */
    if (whole_stacks && !__tsan_init && odd_frames_start())
        tree.run_unwinder = host_on_work_stack;
}

void stacks_module_loaded(const struct code_module *module)
{
    call_tree_add_module(&tree, module);
}

void stacks_code_unmapped(uintptr_t start, size_t size)
{
    call_tree_unmap(&tree, start, size);
}

uint32_t stacks_of_call(struct trace_stream *stream, const struct call_origin *origin)
{
    return call_tree_stack_id(
        &tree, stream, call_tree_walk(&tree, &own_stack, origin->state, !origin->runtime_file));
}

static bool ends_at_caller(const struct call_node *last)
{
    return !last->callee || last->callee->hides_caller;
}

/* A copy loop would otherwise search the same deep stack for libhdf5 at each of its loads. */
static struct call_node *walk_from_load(struct frame_state first)
{
    if (first.stack_pointer == outside_io_library.stack_pointer && --outside_io_library.loads_left)
        return call_tree_walk(&tree, &own_stack, first, false);
    struct call_node *last = call_tree_walk(&tree, &own_stack, first, true);
    outside_io_library.stack_pointer = last && ends_at_caller(last) ? first.stack_pointer : 0;
    outside_io_library.loads_left = LOADS_BETWEEN_SEARCHES;
    return last;
}

uint32_t stacks_of_load(struct trace_stream *stream, struct frame_state state)
{
    return call_tree_stack_id(&tree, stream, walk_from_load(state));
}

bool stacks_load_has_one_stack(struct frame_state state)
{
    const struct call_node *last = tree.whole_stacks ? NULL : walk_from_load(state);
    return last && !last->callee && !last->hides_caller;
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
