/*
 * Exact guards that go on by page: with `--loads auto`, the mappings of a file whose loads have
 * cost too much; and in any mode, the page of an instruction that cannot be exact.
 */
#include "tracer/loads/guards/engine.h"

enum {
    ALWAYS_ALLOWED_NS = 100000000,
    SMALLEST_SHARE = 16, /* of the allowance: a file that cost less is not to blame */
};

/* Threads race here, which only blurs an estimate. */
void costly_charge(uint32_t file, uint64_t cost_ns, const struct trace_file_header *header,
                   uint64_t now_ns)
{
    if (!guards_weigh_costs || guards->has_lent_addresses)
        return;
    struct file_cost *cost = &guards->costs[file % COUNT_OF(guards->costs)];
    *cost = (struct file_cost){file, cost_ns + (cost->file == file ? cost->ns : 0)};
    uint64_t run_ns = now_ns - header->start.monotonic_ns, overhead_ns = header->overhead_ns;
    uint64_t own_ns = run_ns - MIN(overhead_ns, run_ns);
    /* A little less than the program's own time, since pages will cost something too. */
    uint64_t allowance_ns = MAX(own_ns / 4 * 3, ALWAYS_ALLOWED_NS);
    if (overhead_ns >= allowance_ns && cost->ns >= allowance_ns / SMALLEST_SHARE)
        guards->costly_file = file;
}

/*
 * Locked. The pages are closed before they move, so that no other thread's touch slips through. But
 * a host outside the program may be killed at any moment, and its rescue code would not open them.
 */
static bool go_by_page(struct guard guard)
{
    guards_will_change();
    if (pins_overlap(guard.start, guard.end) || !guard_table_reserve(&guards->table, 2))
        return false;
    if (!guard_host->thread()->tid)
        host_call(SYS_mprotect, guard_real_start(&guard), guard_size(&guard), PROT_NONE);
    guard_move_back(&guard);
    guard.displacement = 0;
    guard_add(guard);
    pages_close(guard.start, guard.end);
    return true;
}

void costly_relieve(void)
{
    uint32_t file = __atomic_exchange_n(&guards->costly_file, 0, __ATOMIC_RELAXED);
    struct trace_stream *stream = host_stream();
    const struct mapped_file *changed = NULL;
    GUARDS_LOCKED;
    FOR_EACH_GUARD(piece, 0, UINTPTR_MAX)
        if (piece.source && piece.file == file && piece.displacement && go_by_page(piece))
            changed = piece.source;
    if (changed && stream)
        trace_write_note(stream, TRACE_TAG_BY_PAGE, changed->path, strlen(changed->path), NULL, 0);
}

void guards_go_by_page(uintptr_t address)
{
    static const char WHY[] = "instruction";
    struct trace_stream *stream = host_stream();
    struct guard piece;
    GUARDS_LOCKED;
    if (!guard_table_piece(&guards->table, page_down(address), page_up(address + 1), &piece) ||
        !piece.displacement)
        return;
    const struct mapped_file *file = piece.source;
    guards_may_page |= file != NULL;
    if (!file || guards->has_lent_addresses || !go_by_page(piece))
        guards_restore(piece.start, piece.end, true);
    else if (stream)
        trace_write_note(stream, TRACE_TAG_BY_PAGE, file->path, strlen(file->path) + 1, WHY,
                         strlen(WHY));
}
