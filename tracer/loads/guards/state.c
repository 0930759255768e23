/* The spaces' lives, and the lock and sequence count that protect their tables. */
#include "tracer/loads/guards/engine.h"

static struct guard_space only_space;

struct guard_space *guards = &only_space;
const struct guard_host *guard_host;
bool guards_in_use, guards_by_page, guards_may_page, guards_weigh_costs;

/* Doubles as the sequence count: it is odd while a change is under way. */
uint64_t guards_generation;

static struct lock lock;
static void (*forget_answers)(void);

void guards_start(enum trace_load_mode mode, uint64_t buffer_threshold)
{
    guards->stopped = mode == TRACE_LOADS_OFF;
    guards_by_page = mode == TRACE_LOADS_PAGE;
    guards_weigh_costs = mode == TRACE_LOADS_AUTO;
    guards_may_page = guards_by_page || guards_weigh_costs;
    /* The calls that are under way must be known by the time that the first buffer is filled. */
    guards_in_use = buffers_in_use = buffer_threshold && !guards->stopped;
}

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
    __atomic_thread_fence(__ATOMIC_RELEASE); /* or the change could be seen before the count */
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
    return GUARDS_ASK(guard_table_next(&guards->table, address, guard));
}

bool guards_piece(uintptr_t start, uintptr_t end, struct guard *piece)
{
    return GUARDS_ASK(guard_table_piece(&guards->table, start, end, piece));
}

bool guards_overlap(uintptr_t start, uintptr_t end)
{
    struct guard piece;
    return guards_piece(start, end, &piece);
}

static void become_child(void)
{
    FOR_EACH_GUARD(piece, 0, UINTPTR_MAX) {
        if (piece.flags & GUARD_NOT_INHERITED) {
            buffers_forget(piece.start, piece.end);
            guard_forget(&piece);
        }
    }
    if (guards_may_page)
        pages_start_over();
    guard_host->thread()->meter = (struct meter){0};
}

void guards_after_fork(bool in_child)
{
    if (in_child) {
        pins_after_fork();
        become_child();
    }
    guards_unlock();
}

void guards_copy(struct guard_space *child, const struct guard_space *parent)
{
    *child = (struct guard_space){.stopped = parent->stopped,
                                  .stop_reason = parent->stop_reason,
                                  .is_limited = parent->is_limited,
                                  .has_lent_addresses = parent->has_lent_addresses};
    guard_table_copy(&child->table, &parent->table);
    FOR_EACH_PIECE(piece, &child->table, 0, UINTPTR_MAX)
        ((struct mapped_file *)piece.source)->mapped_bytes += guard_size(&piece);
}

void guards_in_child(void)
{
    GUARDS_LOCKED;
    become_child();
}

void guards_free(struct guard_space *space)
{
    FOR_EACH_PIECE(piece, &space->table, 0, UINTPTR_MAX)
        mapped_file_release(piece.source, guard_size(&piece));
    guard_table_free(&space->table);
    sparse_bits_free(&space->touched);
    sparse_bits_free(&space->opened);
}
