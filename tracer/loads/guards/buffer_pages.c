/* Guards memory that the program is already using. */
#include "tracer/loads/guards/engine.h"

/*
 * The pages are closed first and their old place stays mapped, so a thread that uses a neighbour
 * meanwhile only faults and waits, and nothing else can be mapped there.
 */
static size_t move_aside(struct guard *guard)
{
    size_t size = guard_size(guard);
    uintptr_t place = reserve_place(guard->start, size);
    if (!place)
        return 0;
    size_t moved = move_pages_to(place, guard->start, size, true);
    host_call(SYS_mprotect, place, moved, guard->protection);
    if (moved < size)
        host_call(SYS_munmap, place + moved, size - moved);
    guard->displacement = place - guard->start;
    return moved;
}

static bool guard_pages(uintptr_t start, uintptr_t end, int protection)
{
    /* With its address for an offset, it joins its neighbours. */
    struct guard guard = {start, end, .offset = start, .protection = protection,
                          .flags = GUARD_BUFFER_PAGES};
    if (guard_table_reserve(&guards->table, 2) &&
        host_call(SYS_mprotect, start, end - start, PROT_NONE) == 0)
        guard.end = guards_by_page ? end : start + move_aside(&guard);
    else
        guard.end = start;
    guard_add(guard);
    if (guard.end < end)
        host_call(SYS_mprotect, guard.end, end - guard.end, protection);
    return guard.end == end;
}

/* Next to a program's constants are its unwind tables, which the shim reads during a fault. */
static const char *edge_problem(const struct kernel_mapping *mapping, uintptr_t edge)
{
    if (edge % page_size() == 0)
        return NULL;
    if (mapping->has_file && !(mapping->protection & PROT_WRITE))
        return "it is a constant, of which only whole pages are watched";
    if (thread_memory_overlaps(page_down(edge), page_up(edge)))
        return "it shares a page with thread-local storage, a signal stack or a coroutine's";
    return NULL;
}

static const char *guard_within(const struct kernel_mapping *mapping, uintptr_t first,
                                uintptr_t last)
{
    const char *at_first = edge_problem(mapping, first), *at_last = edge_problem(mapping, last);
    uintptr_t start = at_first ? page_up(first) : page_down(first);
    uintptr_t end = at_last ? page_down(last) : page_up(last);
    if (thread_memory_is_stack(first, mapping))
        return "it is on a stack";
    if (thread_memory_overlaps(start, end))
        return "it is in thread-local storage or on a stack";
    if (!(mapping->protection & PROT_READ) || (mapping->protection & PROT_EXEC))
        return "its memory is executable or cannot be read";

    guards_will_change();
    const char *problem = at_first ? at_first : at_last;
    if (start < end && pins_overlap(start, end))
        problem = "another thread's system call was using one of its pages";
    for (uintptr_t to = end; pins_first_free(&start, &to); start = to, to = end)
        if (!guard_pages(start, to, mapping->protection))
            problem =
                "the kernel would not move its pages, which needs Linux 5.7; --loads page does not";
    return problem;
}

const char *buffer_pages_guard(uintptr_t start, uintptr_t end)
{
    const char *problem = NULL;
    if (!limits_allow_guard())
        return NULL;
    while (start < end) {
        struct guard next;
        if (!guard_table_piece(&guards->table, start, end, &next))
            next.start = end;
        if (next.start == start) {
            start = next.end;
            continue;
        }
        struct kernel_mapping mapping;
        if (!guard_host->find_mapping(start, &mapping))
            return "/proc/self/maps does not show its memory";
        uintptr_t to = MIN(mapping.end, next.start);
        const char *trouble = guard_within(&mapping, start, to);
        problem = trouble ? trouble : problem;
        start = to;
    }
    return problem;
}
