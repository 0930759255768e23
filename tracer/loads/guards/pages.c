#include "tracer/loads/guards/pages.h"

#include "common/raw_memory.h"
#include "tracer/loads/guards/pins.h"
#include "tracer/loads/guards/placement.h"
#include "tracer/loads/guards/spans.h"
#include "tracer/loads/guards/sparse_bits.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/host.h"

enum {
    /* Each island of open pages costs two of the process's mappings, of which it has 65,530. */
    MOST_ISLANDS = 12288,
};

/* By page number. Every open page is a touched one, except during a system call. */
static struct sparse_bits touched, opened;
static long islands;

/* The thread's latest record, which a page that follows it joins. */
static __thread struct {
    struct trace_load_run *run;
    uint32_t chunk_count, phase, pid;
} latest;

static uint64_t page_of(uintptr_t address)
{
    return address / page_size();
}

static bool joins_latest(const struct trace_stream *stream, struct file_bytes bytes, uint32_t stack)
{
    const struct trace_load_run *run = latest.run;
    return run && latest.chunk_count == stream->chunk_count && latest.phase == stream->phase &&
           latest.pid == stream->pid && run->file == bytes.file && run->stack == stack &&
           run->width == bytes.length && run->count < UINT32_MAX &&
           run->offset + (uint64_t)run->count * run->width == bytes.offset;
}

static void record_page(void *stack, struct file_bytes bytes)
{
    struct trace_stream *stream = host_stream();
    if (!stream)
        return;
    if (joins_latest(stream, bytes, *(uint32_t *)stack)) {
        latest.run->count++;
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
    latest.run = trace_write_load_run(stream, host_time_ns(), run);
    latest.chunk_count = stream->chunk_count;
    latest.phase = stream->phase;
    latest.pid = stream->pid;
}

void pages_close(uintptr_t start, uintptr_t end)
{
    FOR_EACH_PIECE(piece, &guards, start, end) {
        guards_will_change();
        sparse_bits_clear(&opened, page_of(piece.start), page_of(piece.end));
        for (uintptr_t from = piece.start, to = piece.end; pins_first_free(&from, &to);
             from = to, to = piece.end)
            raw_syscall(SYS_mprotect, from, to - from, PROT_NONE);
    }
}

void pages_forget(uintptr_t start, uintptr_t end)
{
    sparse_bits_clear(&touched, page_of(start), page_of(end));
    sparse_bits_clear(&opened, page_of(start), page_of(end));
}

static void close_all(void)
{
    pages_close(0, UINTPTR_MAX);
    islands = 0;
}

void pages_start_over(void)
{
    close_all();
    FOR_EACH_PIECE(piece, &guards, 0, UINTPTR_MAX)
        pages_forget(piece.start, piece.end);
}

static bool try_open(const struct guard *piece)
{
    return raw_syscall(SYS_mprotect, piece->start, guard_size(piece), piece->protection) == 0;
}

/* Locked. */
static void open_piece(const struct guard *piece)
{
    if (islands < MOST_ISLANDS && try_open(piece))
        return;
    close_all();
    if (!try_open(piece)) {
        struct guard whole;
        guard_table_next(&guards, piece->start, &whole);
        guards_restore(whole.start, whole.end, true);
    }
}

/* Locked. Opens a touched page, with the touched pages around it that had to be closed for room. */
static void open_touched(struct guard guard, uint64_t page)
{
    uint64_t first = page, last = page + 1;
    if (first > page_of(guard.start) && !sparse_bits_has(&opened, first - 1))
        first = sparse_bits_run_start(&touched, page, page_of(guard.start));
    if (!sparse_bits_has(&opened, last))
        last = sparse_bits_run_end(&touched, page, page_of(guard.end));
    guard.start = first * page_size();
    guard.end = last * page_size();
    open_piece(&guard);
    if (!sparse_bits_has(&opened, page))
        islands += 1 - sparse_bits_has(&opened, first - 1) - sparse_bits_has(&opened, last);
    sparse_bits_set(&opened, first, last);
}

/* Locked. */
static bool mark_touched(uint64_t page)
{
    return !sparse_bits_has(&touched, page) && sparse_bits_set(&touched, page, page + 1);
}

static void record_touch(uint64_t page, uint32_t stack)
{
    spans_of_files(page * page_size(), (page + 1) * page_size(), record_page, &stack);
}

static bool touch(uintptr_t address, int access, const ucontext_t *context)
{
    uint64_t page = page_of(address);
    struct guard guard;
    guards_lock();
    bool guarded = guard_table_next(&guards, address, &guard) && guard.start <= address;
    bool allowed = guarded && (guard.protection & access);
    bool is_first = allowed && mark_touched(page);
    if (allowed && (context || !sparse_bits_has(&opened, page)))
        open_touched(guard, page);
    guards_unlock();
    if (is_first)
        record_touch(page, context ? host_stack_of_load(context_frame(context)) : 0);
    return allowed || !guarded;
}

bool pages_fault(uintptr_t address, const ucontext_t *context)
{
    int access = context_fault_access(context);
    return access != PROT_EXEC && touch(address, access, context);
}

void pages_touch_for_shim(uintptr_t address)
{
    touch(address, PROT_READ, NULL);
}

void pages_open_for_call(uintptr_t start, uintptr_t end)
{
    struct guard any;
    pin_range(start, end);
    if (!guards_piece(start, end, &any))
        return;
    guards_lock();
    FOR_EACH_PIECE(piece, &guards, page_down(start), page_up(end))
        if (!sparse_bits_has(&opened, page_of(piece.start)) ||
            sparse_bits_run_end(&opened, page_of(piece.start), page_of(piece.end)) <
                page_of(piece.end))
            open_piece(&piece);
    guards_unlock();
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
    struct guard any;
    if (!guards_piece(start, end, &any))
        return;
    guards_lock();
    FOR_EACH_PIECE(piece, &guards, start, end) {
        for (uint64_t page = page_of(piece.start), next; page < page_of(piece.end); page = next) {
            next = sparse_bits_run_end(&opened, page, page_of(piece.end));
            if (!sparse_bits_has(&opened, page))
                pages_close(page * page_size(), next * page_size());
        }
    }
    guards_unlock();
}

void pages_end_call(void)
{
    pins_for_each_own(close_what_was_closed);
    pins_release();
}
