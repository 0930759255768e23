#include "tracer/loads/guards/table.h"

#include "common/raw_memory.h"

/*
 * Highest address first: the kernel hands out addresses downwards, so a new mapping is appended.
 * Outgrown arrays stay mapped until the table is freed, because a reader may still be in one.
 */
struct guard_array {
    struct guard_array *outgrown;
    size_t capacity;
    struct guard guards[];
};

enum {
    FIRST_CAPACITY = (SMALLEST_PAGE_SIZE - sizeof(struct guard_array)) / sizeof(struct guard)
};

struct view {
    struct guard *guards;
    size_t count;
};

static struct view view_of(const struct guard_table *table)
{
    struct guard_array *array = __atomic_load_n(&table->array, __ATOMIC_ACQUIRE);
    size_t count = __atomic_load_n(&table->count, __ATOMIC_RELAXED);
    static struct guard nothing;
    if (!array)
        return (struct view){&nothing, 0};
    return (struct view){array->guards, count < array->capacity ? count : array->capacity};
}

static size_t count_ending_after(struct view view, uintptr_t address)
{
    size_t low = 0, high = view.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (view.guards[middle].end > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct guard clipped(struct guard guard, uintptr_t start, uintptr_t end)
{
    if (guard.start < start) {
        guard.offset += start - guard.start;
        guard.start = start;
    }
    guard.end = MIN(guard.end, end);
    return guard;
}

bool guard_table_next(const struct guard_table *table, uintptr_t address, struct guard *guard)
{
    struct view view = view_of(table);
    size_t above = count_ending_after(view, address);
    if (above)
        *guard = view.guards[above - 1];
    return above != 0;
}

bool guard_table_piece(const struct guard_table *table, uintptr_t start, uintptr_t end,
                       struct guard *piece)
{
    if (start >= end || !guard_table_next(table, start, piece) || piece->start >= end)
        return false;
    *piece = clipped(*piece, start, end);
    return true;
}

uintptr_t guard_table_end_below(const struct guard_table *table, uintptr_t address)
{
    struct view view = view_of(table);
    size_t above = count_ending_after(view, address);
    return above < view.count ? view.guards[above].end : 0;
}

static size_t array_size(size_t capacity)
{
    return sizeof(struct guard_array) + capacity * sizeof(struct guard);
}

bool guard_table_reserve(struct guard_table *table, size_t more)
{
    struct guard_array *old = table->array;
    size_t needed = table->count + more;
    if (old && needed <= old->capacity)
        return true;
    size_t capacity = needed <= FIRST_CAPACITY ? FIRST_CAPACITY : 4 * needed;
    struct guard_array *array = raw_allocate(array_size(capacity));
    if (!array)
        return false;
    array->outgrown = old;
    array->capacity = capacity;
    if (old)
        memcpy(array->guards, old->guards, table->count * sizeof(struct guard));
    __atomic_store_n(&table->array, array, __ATOMIC_RELEASE);
    return true;
}

static bool continues(const struct guard *low, const struct guard *high)
{
    return low->end == high->start && low->displacement == high->displacement &&
           low->offset + (low->end - low->start) == high->offset && low->source == high->source &&
           low->file == high->file && low->protection == high->protection &&
           low->flags == high->flags;
}

/* Adds `guard` below the others, joining it to the last where it can. Returns the new count. */
static size_t append_lower(struct guard *guards, size_t count, struct guard guard)
{
    if (count && continues(&guard, &guards[count - 1]))
        guard.end = guards[--count].end;
    guards[count] = guard;
    return count + 1;
}

/* Rewrites every guard that overlaps or touches [start, end), with `inside` there or nothing. */
static bool replace(struct guard_table *table, uintptr_t start, uintptr_t end,
                    const struct guard *inside)
{
    if (start >= end || (!inside && !table->count))
        return true;
    if (!table->array && !guard_table_reserve(table, 1))
        return false;
    struct view view = view_of(table);
    size_t first = count_ending_after(view, end);
    size_t last = start ? count_ending_after(view, start - 1) : view.count;
    if (first && view.guards[first - 1].start <= end)
        first--;

    struct guard kept[3];
    size_t count = 0;
    if (first < last && view.guards[first].end > end)
        count = append_lower(kept, count, clipped(view.guards[first], end, UINTPTR_MAX));
    if (inside)
        count = append_lower(kept, count, *inside);
    if (first < last && view.guards[last - 1].start < start)
        count = append_lower(kept, count, clipped(view.guards[last - 1], 0, start));

    size_t replaced = last - first;
    if (count > replaced && !guard_table_reserve(table, count - replaced))
        return false;
    struct guard *guards = table->array->guards;
    if (count != replaced)
        memmove(guards + first + count, guards + last, (view.count - last) * sizeof *guards);
    memcpy(guards + first, kept, count * sizeof *guards);
    __atomic_store_n(&table->count, view.count + count - replaced, __ATOMIC_RELAXED);
    return true;
}

bool guard_table_put(struct guard_table *table, struct guard guard)
{
    return replace(table, guard.start, guard.end, &guard);
}

bool guard_table_remove(struct guard_table *table, uintptr_t start, uintptr_t end)
{
    return replace(table, start, end, NULL);
}

bool guard_table_copy(struct guard_table *to, const struct guard_table *from)
{
    *to = (struct guard_table){0};
    if (!from->count)
        return true;
    if (!guard_table_reserve(to, from->count))
        return false;
    memcpy(to->array->guards, from->array->guards, from->count * sizeof(struct guard));
    to->count = from->count;
    return true;
}

void guard_table_free(struct guard_table *table)
{
    for (struct guard_array *array = table->array, *older; array; array = older) {
        older = array->outgrown;
        raw_free(array, array_size(array->capacity));
    }
    *table = (struct guard_table){0};
}
