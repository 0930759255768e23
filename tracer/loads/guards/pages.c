/* Guards that go by page. Every open page is a touched one, except during a system call. */
#include "tracer/loads/guards/engine.h"

enum {
    /* Each island of open pages costs two of the process's mappings, of which it has 65,530. */
    MOST_ISLANDS = 12288,
};

static uint64_t page_of(uintptr_t address)
{
    return address / page_size();
}

static bool joins_latest(const struct guard_thread *thread, const struct trace_stream *stream,
                         struct file_bytes bytes, uint32_t stack)
{
    const struct trace_load_run *run = thread->pages;
    return run && thread->segment_count == stream->segment_count &&
           thread->phase == stream->phase && thread->pid == stream->pid &&
           run->file == bytes.file && run->stack == stack && run->width == bytes.length &&
           run->count < UINT32_MAX &&
           run->offset + (uint64_t)run->count * run->width == bytes.offset;
}

static void record_page(void *stack, struct file_bytes bytes)
{
    struct guard_thread *thread = guard_host->thread();
    struct trace_stream *stream = host_stream();
    thread->meter.file = 0; /* whose exact loads are not what this costs */
    if (!stream)
        return;
    if (bytes.length > UINT16_MAX) { /* wider than the loads of a run can be */
        spans_record_range(stack, bytes);
        return;
    }
    if (joins_latest(thread, stream, bytes, *(uint32_t *)stack)) {
        thread->pages->count++;
        return;
    }
    struct trace_load_run run = {
        .width = bytes.length,
        .file = bytes.file,
        .stack = *(uint32_t *)stack,
        .offset = bytes.offset,
        .stride = bytes.length,
        .count = 1,
    };
    thread->pages = trace_write_load_run(stream, host_time_ns(), run);
    thread->segment_count = stream->segment_count;
    thread->phase = stream->phase;
    thread->pid = stream->pid;
}

void pages_close(uintptr_t start, uintptr_t end)
{
    FOR_EACH_PAGED(piece, start, end) {
        guards_will_change();
        sparse_bits_clear(&guards->opened, page_of(piece.start), page_of(piece.end));
        for (uintptr_t from = piece.start, to = piece.end; pins_first_free(&from, &to);
             from = to, to = piece.end)
            host_call(SYS_mprotect, from, to - from, PROT_NONE);
    }
}

void pages_forget(uintptr_t start, uintptr_t end)
{
    sparse_bits_clear(&guards->touched, page_of(start), page_of(end));
    sparse_bits_clear(&guards->opened, page_of(start), page_of(end));
}

static void close_all(void)
{
    pages_close(0, UINTPTR_MAX);
    guards->islands = 0;
}

void pages_start_over(void)
{
    close_all();
    FOR_EACH_PAGED(piece, 0, UINTPTR_MAX)
        pages_forget(piece.start, piece.end);
}

void guards_phase_changed(void)
{
    if (!guards_may_page)
        return;
    GUARDS_LOCKED;
    pages_start_over();
}

static bool try_open(const struct guard *piece)
{
    return host_call(SYS_mprotect, piece->start, guard_size(piece), piece->protection) == 0;
}

/* Locked. */
static void open_piece(const struct guard *piece)
{
    if (guards->islands < MOST_ISLANDS && try_open(piece))
        return;
    close_all();
    if (!try_open(piece)) {
        struct guard whole;
        guard_table_next(&guards->table, piece->start, &whole);
        guards_restore(whole.start, whole.end, true);
    }
}

/* Locked. Opens a touched page, with the touched pages around it that had to be closed for room. */
static void open_touched(struct guard guard, uint64_t page)
{
    uint64_t first = page, last = page + 1;
    if (first > page_of(guard.start) && !sparse_bits_has(&guards->opened, first - 1))
        first = sparse_bits_run_start(&guards->touched, page, page_of(guard.start));
    if (!sparse_bits_has(&guards->opened, last))
        last = sparse_bits_run_end(&guards->touched, page, page_of(guard.end));
    guard.start = first * page_size();
    guard.end = last * page_size();
    open_piece(&guard);
    if (!sparse_bits_has(&guards->opened, page))
        guards->islands += 1 - sparse_bits_has(&guards->opened, first - 1) -
                           sparse_bits_has(&guards->opened, last);
    sparse_bits_set(&guards->opened, first, last);
}

/* Locked. */
static bool mark_touched(uint64_t page)
{
    return !sparse_bits_has(&guards->touched, page) &&
           sparse_bits_set(&guards->touched, page, page + 1);
}

static void record_touch(uint64_t page, uint32_t stack)
{
    spans_of_files(page * page_size(), (page + 1) * page_size(), record_page, &stack);
}

bool pages_touch(uintptr_t address, int access, const struct frame_state *state)
{
    uint64_t page = page_of(address);
    struct guard guard;
    guards_lock();
    bool guarded = guard_table_next(&guards->table, address, &guard) && guard.start <= address &&
                   !guard.displacement;
    bool allowed = guarded && (guard.protection & access);
    bool is_first = allowed && mark_touched(page);
    if (allowed && (state || !sparse_bits_has(&guards->opened, page)))
        open_touched(guard, page);
    guards_unlock();
    if (is_first)
        record_touch(page, state ? guard_host->stack_of_load(*state) : 0);
    return allowed || !guarded;
}

void pages_open_for_call(uintptr_t start, uintptr_t end)
{
    pin_range(start, end);
    if (!guards_overlap(start, end))
        return;
    GUARDS_LOCKED;
    FOR_EACH_PAGED(piece, page_down(start), page_up(end))
        if (!sparse_bits_has(&guards->opened, page_of(piece.start)) ||
            sparse_bits_run_end(&guards->opened, page_of(piece.start), page_of(piece.end)) <
                page_of(piece.end))
            open_piece(&piece);
}

void pages_read_by_call(uintptr_t start, uintptr_t end, uint32_t stack)
{
    for (struct guard piece = {.end = start}; guards_piece(piece.end, end, &piece);) {
        for (uint64_t page = page_of(piece.start); page <= page_of(piece.end - 1); page++) {
            guards_lock();
            bool is_first = mark_touched(page);
            guards_unlock();
            if (is_first)
                record_touch(page, stack);
        }
    }
}

static void close_what_was_closed(uintptr_t start, uintptr_t end)
{
    if (!guards_overlap(start, end))
        return;
    GUARDS_LOCKED;
    FOR_EACH_PAGED(piece, start, end) {
        for (uint64_t page = page_of(piece.start), next; page < page_of(piece.end); page = next) {
            next = sparse_bits_run_end(&guards->opened, page, page_of(piece.end));
            if (!sparse_bits_has(&guards->opened, page))
                pages_close(page * page_size(), next * page_size());
        }
    }
}

void pages_end_call(void)
{
    pins_for_each_own(close_what_was_closed);
    pins_release();
}
