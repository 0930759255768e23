/* The call tree of this process, walked over the live stack of the thread that reads. */
#include "preload/shim.h"

#include "common/raw_memory.h"

#include <pthread.h>

enum {
    FARTHEST_WIDENING = 256 << 10,
    LOADS_BETWEEN_SEARCHES = 256,
    NO_SUCH_MASK_OPERATION = -1,
    POPULATE_READ = 22, /* MADV_POPULATE_READ, since Linux 5.14 */
};

static bool widen_window(struct stack_window *window, uintptr_t address);

struct call_tree own_tree;
static __thread struct stack_window own_stack = {.move = widen_window};

/* Where this thread's stack stood at its last load, if that was in no I/O library. */
static __thread struct {
    uintptr_t stack_pointer;
    uint32_t loads_left;
} outside_io_library;

static __thread const struct call_node *latest_load;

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
    own_tree.whole_stacks = whole_stacks;
    /* The loader would call malloc, and that of clang's ThreadSanitizer crashes this early. */
    if (whole_stacks && !__tsan_init && odd_frames_start())
        own_tree.run_unwinder = host_on_work_stack;
}

/* In page mode, the usual copy would count as a touch of any buffer on the same page. */
static bool copy_from_python(void *to, uintptr_t from, size_t size)
{
    return guards_by_page ? guard_host->copy(to, from, size, true) : host_copy_in(to, from, size);
}

static inline uint32_t id_of(struct trace_stream *stream, struct call_node *last)
{
    static __thread struct python_thread python_thread;
    if (!own_tree.whole_stacks)
        return call_tree_stack_id(&own_tree, stream, last);
    struct python_reader reader = {copy_from_python, pthread_self(), &python_thread};
    return python_stack_id(&own_tree, stream, last, &reader);
}

static inline uint32_t stack_at(struct trace_stream *stream, struct frame_state state,
                                bool runtime_file)
{
    uint64_t began_ns = own_tree.whole_stacks ? meter_begin_sample() : 0;
    uint32_t id = id_of(stream, call_tree_walk(&own_tree, &own_stack, state, !runtime_file));
    if (began_ns)
        meter_end_sample(began_ns);
    return id;
}

uint32_t stacks_of_call(struct trace_stream *stream, const struct hook_frame *frame,
                        bool runtime_file)
{
    return stack_at(stream, hook_frame_state(frame), runtime_file);
}

uint32_t stacks_of_request(struct trace_stream *stream, struct frame_state state)
{
    return stack_at(stream, state, false);
}

static bool ends_at_caller(const struct call_node *last)
{
    return !last->callee || last->callee->hides_caller;
}

/* A copy loop would otherwise search the same deep stack for that library at each of its loads. */
static struct call_node *walk_from_load(struct frame_state first)
{
    if (first.stack_pointer == outside_io_library.stack_pointer && --outside_io_library.loads_left)
        return call_tree_walk(&own_tree, &own_stack, first, false);
    struct call_node *last = call_tree_walk(&own_tree, &own_stack, first, true);
    outside_io_library.stack_pointer = last && ends_at_caller(last) ? first.stack_pointer : 0;
    outside_io_library.loads_left = LOADS_BETWEEN_SEARCHES;
    return last;
}

uint32_t stacks_of_load(struct trace_stream *stream, struct frame_state state)
{
    struct call_node *last = walk_from_load(state);
    latest_load = last;
    return id_of(stream, last);
}

uintptr_t host_load_caller_place(struct frame_state state)
{
    return call_tree_caller_place(&own_tree, latest_load, state);
}

bool host_load_has_one_stack(struct frame_state state)
{
    const struct call_node *last = own_tree.whole_stacks ? NULL : walk_from_load(state);
    return last && !last->callee && !last->hides_caller;
}
