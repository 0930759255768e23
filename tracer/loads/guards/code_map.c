#include "tracer/loads/guards/guards.h"

struct lock code_map_lock;
static struct guard_table ranges;

enum {
    GENERATED = 1,
    UNUSED_SO_FAR = 2, /* so that changing it costs no thread its translations */
};

void code_map_add(uintptr_t start, uintptr_t end, bool is_generated)
{
    LOCKED(&code_map_lock);
    guard_table_put(&ranges, (struct guard){start, end, .offset = start,
                                            .flags = is_generated ? GENERATED | UNUSED_SO_FAR : 0});
}

bool code_map_remove(uintptr_t start, uintptr_t end)
{
    bool held = false, used = false;
    LOCKED(&code_map_lock);
    for (struct guard piece = {.end = start}; guard_table_piece(&ranges, piece.end, end, &piece);) {
        held = true;
        used |= !(piece.flags & UNUSED_SO_FAR);
    }
    if (!held || guard_table_remove(&ranges, start, end))
        return used;
    guard_table_free(&ranges);
    return true;
}

uintptr_t code_map_size_at(uintptr_t address, bool *is_generated)
{
    struct guard range;
    LOCKED(&code_map_lock);
    *is_generated = false;
    if (!guard_table_next(&ranges, address, &range) || range.start > address)
        return 0;
    *is_generated = range.flags & GENERATED;
    if (range.flags & UNUSED_SO_FAR) {
        range.flags = GENERATED;
        if (!guard_table_put(&ranges, range))
            return 0;
    }
    return range.end - address;
}
