#include "tracer/loads/guards/guards.h"

struct lock code_map_lock;
static struct guard_table ranges;

void code_map_add(uintptr_t start, uintptr_t end)
{
    LOCKED(&code_map_lock);
    guard_table_put(&ranges, (struct guard){.start = start, .end = end});
}

bool code_map_remove(uintptr_t start, uintptr_t end)
{
    struct guard range;
    LOCKED(&code_map_lock);
    bool held = guard_table_piece(&ranges, start, end, &range);
    if (held && !guard_table_remove(&ranges, start, end))
        guard_table_free(&ranges);
    return held;
}

uintptr_t code_map_size_at(uintptr_t address)
{
    struct guard range;
    LOCKED(&code_map_lock);
    bool found = guard_table_next(&ranges, address, &range) && range.start <= address;
    return found ? range.end - address : 0;
}
