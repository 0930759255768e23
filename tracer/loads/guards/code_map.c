#include "tracer/loads/guards/guards.h"

static struct lock lock;
static struct guard_table ranges;

void code_map_add(uintptr_t start, uintptr_t end)
{
    lock_acquire(&lock);
    guard_table_put(&ranges, (struct guard){.start = start, .end = end});
    lock_release(&lock);
}

bool code_map_remove(uintptr_t start, uintptr_t end)
{
    struct guard range;
    lock_acquire(&lock);
    bool held = guard_table_piece(&ranges, start, end, &range);
    if (held && !guard_table_remove(&ranges, start, end))
        guard_table_free(&ranges);
    lock_release(&lock);
    return held;
}

uintptr_t code_map_size_at(uintptr_t address)
{
    struct guard range;
    lock_acquire(&lock);
    bool found = guard_table_next(&ranges, address, &range) && range.start <= address;
    lock_release(&lock);
    return found ? range.end - address : 0;
}

void code_map_before_fork(void)
{
    lock_acquire(&lock);
}

void code_map_after_fork(bool in_child)
{
    if (in_child)
        lock = (struct lock){0};
    else
        lock_release(&lock);
}
