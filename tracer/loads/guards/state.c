#include "tracer/loads/guards/state.h"

#include "common/lock.h"

struct guard_table guards;
bool guards_by_page;

/* Doubles as the sequence count: it is odd while a change is under way. */
uint64_t guards_generation;

static struct lock lock;
static void (*forget_answers)(void);

void guards_on_change(void (*forget)(void))
{
    forget_answers = forget;
}

void guards_lock(void)
{
    lock_acquire(&lock);
}

void guards_will_change(void)
{
    if (guards_generation % 2 == 0)
        __atomic_fetch_add(&guards_generation, 1, __ATOMIC_SEQ_CST);
}

void guards_unlock(void)
{
    bool changed = guards_generation % 2;
    if (changed)
        __atomic_fetch_add(&guards_generation, 1, __ATOMIC_SEQ_CST);
    lock_release(&lock);
    if (changed && forget_answers)
        forget_answers();
}

uint64_t guards_read_begin(void)
{
    uint64_t version;
    while ((version = __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE)) % 2) {
        lock_acquire(&lock);
        lock_release(&lock);
    }
    return version;
}

bool guards_next(uintptr_t address, struct guard *guard)
{
    uint64_t version;
    bool found;
    do {
        version = guards_read_begin();
        found = guard_table_next(&guards, address, guard);
    } while (guards_changed(version));
    return found;
}

bool guards_piece(uintptr_t start, uintptr_t end, struct guard *piece)
{
    uint64_t version;
    bool found;
    do {
        version = guards_read_begin();
        found = guard_table_piece(&guards, start, end, piece);
    } while (guards_changed(version));
    return found;
}
