#include "analyzer/coverage/accesses.h"

#include <string.h>

enum {
    HELD_BEFORE_COMPACTING = 1 << 24, /* 256 MiB, over all files */
    FEWEST_TO_COMPACT = 1024,
    LONGEST_RUN_TO_EXPAND = 3,
};

static void resize(struct accesses *accesses, size_t capacity)
{
    accesses->items = g_renew(struct access, accesses->items, capacity);
    accesses->capacity = capacity;
}

void accesses_expect(struct accesses *accesses, uint64_t count, uint64_t total)
{
    accesses->compact_at = (size_t)((double)count / (double)total * HELD_BEFORE_COMPACTING);
    resize(accesses, MIN(count, MAX(accesses->compact_at, FEWEST_TO_COMPACT)));
}

void accesses_clear(struct accesses *accesses)
{
    g_free(accesses->items);
    g_clear_pointer(&accesses->runs, g_array_unref);
    *accesses = (struct accesses){0};
}

/* Two loads of one row that touch count for nothing but their union. */
static bool absorb_load(struct access *last, uint64_t offset, uint64_t length, uint32_t tag)
{
    if (last->tag != tag || offset < last->offset || offset - last->offset > last->length ||
        length > UINT32_MAX - (offset - last->offset))
        return false;
    last->length = MAX(last->length, offset - last->offset + length);
    return true;
}

static void compact(struct accesses *accesses)
{
    accesses_sort(accesses->items, accesses->count);
    struct access *last = accesses->items;
    for (const struct access *next = last + 1; next < accesses->items + accesses->count; next++) {
        bool absorbed = access_kind(next) == ACCESS_LOAD
                            ? absorb_load(last, next->offset, next->length, next->tag)
                            : memcmp(last, next, sizeof *next) == 0;
        if (!absorbed)
            *++last = *next;
        else if (accesses->listener && access_kind(next) != ACCESS_LOAD)
            accesses->listener->hear(accesses->listener, next);
    }
    accesses->count = last + 1 - accesses->items;
}

void accesses_make_room(struct accesses *accesses)
{
    if (accesses->count >= MAX(accesses->compact_at, FEWEST_TO_COMPACT)) {
        compact(accesses);
        /* Where sorting gained little, it will not pay again soon. */
        bool gained = accesses->count < accesses->capacity / 4 * 3;
        accesses->compact_at = gained ? accesses->capacity : accesses->count * 8;
    }
    if (accesses->count >= accesses->capacity / 2)
        resize(accesses, accesses->capacity + accesses->capacity / 2 + 4);
}

static void push_run(struct accesses *accesses, uint64_t offset, struct access_run run,
                     uint32_t row, enum access_kind kind)
{
    if (!accesses->runs)
        accesses->runs = g_array_new(FALSE, FALSE, sizeof run);
    /* Runs mostly have the shape of the one before, and sharing it lets repeats be dropped. */
    GArray *runs = accesses->runs;
    if (!runs->len ||
        memcmp(&g_array_index(runs, struct access_run, runs->len - 1), &run, sizeof run) != 0)
        g_array_append_val(runs, run);
    accesses_push(accesses, offset, runs->len - 1, row, kind);
}

void accesses_add_long_read(struct accesses *accesses, uint64_t offset, uint64_t length,
                            uint32_t row, enum access_kind kind)
{
    if (kind != ACCESS_READ_PART)
        accesses_push(accesses, offset, UINT32_MAX, row, ACCESS_READ_NAME);
    if (kind != ACCESS_READ_NAME)
        push_run(accesses, offset, (struct access_run){length, 0, 1}, row, ACCESS_READ_RUN);
}

static void add_load(struct accesses *accesses, uint64_t offset, uint64_t length, uint32_t row)
{
    if (length > UINT32_MAX)
        push_run(accesses, offset, (struct access_run){length, 0, 1}, row, ACCESS_LOAD_RUN);
    else if (!accesses->count || !absorb_load(&accesses->items[accesses->count - 1], offset, length,
                                              row << ACCESS_KIND_BITS | ACCESS_LOAD))
        accesses_push(accesses, offset, length, row, ACCESS_LOAD);
}

void accesses_add_loads(struct accesses *accesses, uint64_t offset, uint64_t length, uint32_t step,
                        uint32_t count, uint32_t row)
{
    if (step <= length)
        add_load(accesses, offset, (uint64_t)step * (count - 1) + length, row);
    else if (count > LONGEST_RUN_TO_EXPAND)
        push_run(accesses, offset, (struct access_run){length, step, count}, row, ACCESS_LOAD_RUN);
    else
        for (uint64_t i = 0; i < count; i++)
            add_load(accesses, offset + i * step, length, row);
}
