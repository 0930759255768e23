/*
 * A second table holds the buffers to the byte. What is overwritten at a buffer's edge, or a page
 * at a time, leaves that table; smaller stores inside are holes, kept as a bit for each byte.
 */
#include "tracer/loads/guards/engine.h"

bool buffers_in_use;

static struct guard_table buffers;
static struct sparse_bits holes;
static uintptr_t highest_end;

/* Covers the pages that may be guarded for nothing. They wait, because a refill often follows. */
static uintptr_t idle_start = UINTPTR_MAX, idle_end;

static void note_idle(uintptr_t start, uintptr_t end)
{
    idle_start = MIN(idle_start, page_down(start));
    idle_end = MAX(idle_end, page_up(end));
}

bool buffers_forget(uintptr_t start, uintptr_t end)
{
    bool any = false;
    FOR_EACH_PIECE(piece, &buffers, start, end) {
        guards_will_change();
        guard_table_remove(&buffers, piece.start, piece.end);
        note_idle(piece.start, piece.end);
        any = true;
    }
    return any;
}

static void overwrite_piece(const struct guard *piece)
{
    struct guard whole;
    guard_table_next(&buffers, piece->start, &whole);
    guards_will_change();
    if (piece->start == whole.start || piece->end == whole.end ||
        guard_size(piece) >= page_size()) {
        buffers_forget(piece->start, piece->end);
        return;
    }
    if (!(whole.flags & GUARD_HAS_HOLES)) {
        sparse_bits_clear(&holes, whole.start, whole.end);
        whole.flags |= GUARD_HAS_HOLES;
        guard_table_put(&buffers, whole);
    }
    if (!sparse_bits_set(&holes, piece->start, piece->end))
        buffers_forget(piece->start, piece->end);
}

void guards_stored(uintptr_t address, size_t size)
{
    if (!guards_buffer_extent(address, size))
        return;
    GUARDS_LOCKED;
    FOR_EACH_PIECE(piece, &buffers, address, address + size)
        overwrite_piece(&piece);
}

bool guards_may_have_buffer_from(uintptr_t address)
{
    return __atomic_load_n(&buffers.count, __ATOMIC_RELAXED) &&
           address < __atomic_load_n(&highest_end, __ATOMIC_RELAXED);
}

size_t guards_buffer_extent(uintptr_t address, size_t size)
{
    struct guard buffer;
    bool found = GUARDS_ASK(guard_table_next(&buffers, address, &buffer));
    return found && size && buffer.start < address + size ? buffer.end - address : 0;
}

static void narrow(struct guard_span *span, uintptr_t start, uintptr_t end)
{
    span->start = MAX(start, span->start);
    span->end = MIN(end, span->end);
}

void buffers_narrow_span(uintptr_t address, struct guard_span *span)
{
    struct guard buffer;
    bool found = guard_table_next(&buffers, address, &buffer);
    if (!found || buffer.start > address) {
        narrow(span, guard_table_end_below(&buffers, address), found ? buffer.start : UINTPTR_MAX);
        return;
    }
    narrow(span, buffer.start, buffer.end);
    if (buffer.flags & GUARD_HAS_HOLES) {
        narrow(span, page_down(address), page_down(address) + page_size());
        narrow(span, sparse_bits_run_start(&holes, address, span->start),
               sparse_bits_run_end(&holes, address, span->end));
        if (sparse_bits_has(&holes, address))
            return;
    }
    span->file = buffer.file;
    span->offset = buffer.offset + (span->start - buffer.start);
    span->report_stores = true;
}

/* Locked. Returns why the buffer is not watched whole, or NULL. */
static const char *buffers_watch(struct guard buffer)
{
    buffers_in_use = true;
    buffers_forget(buffer.start, buffer.end);
    const char *problem = buffer_pages_guard(buffer.start, buffer.end);
    FOR_EACH_GUARD(pages, buffer.start, buffer.end) {
        /* In a mapped file, loads are that file's. */
        if (!(pages.flags & GUARD_BUFFER_PAGES))
            continue;
        struct guard part = buffer;
        part.start = pages.start;
        part.end = pages.end;
        part.offset += pages.start - buffer.start;
        guards_will_change();
        if (!guard_table_put(&buffers, part))
            problem = "memory ran out";
        if (guards_by_page) {
            pages_close(page_down(part.start), page_up(part.end));
            pages_forget(page_down(part.start), page_up(part.end));
        }
    }
    highest_end = MAX(highest_end, buffer.end);
    return problem;
}

static void release_unless_pinned(uintptr_t start, uintptr_t end)
{
    guards_will_change();
    if (pins_overlap(start, end))
        note_idle(start, end);
    for (uintptr_t to = end; pins_first_free(&start, &to); start = to, to = end)
        guards_restore(start, to, false);
}

static void release_unused(uintptr_t start, uintptr_t end)
{
    while (start < end) {
        struct guard buffer;
        if (!guard_table_piece(&buffers, start, end, &buffer))
            buffer.start = buffer.end = end;
        if (page_down(buffer.start) > start)
            release_unless_pinned(start, page_down(buffer.start));
        start = page_up(buffer.end);
    }
}

/* Locked. */
static void release_idle(void)
{
    uintptr_t start = idle_start, end = idle_end;
    idle_start = UINTPTR_MAX;
    idle_end = 0;
    FOR_EACH_GUARD(pages, start, end)
        if (pages.flags & GUARD_BUFFER_PAGES)
            release_unused(pages.start, pages.end);
}

void guards_release_idle_pages(void)
{
    if (!__atomic_load_n(&idle_end, __ATOMIC_RELAXED))
        return;
    GUARDS_LOCKED;
    release_idle();
}

void buffers_detach(struct moving_buffers *moving, uintptr_t start, size_t size)
{
    *moving = (struct moving_buffers){.start = start};
    FOR_EACH_PIECE(piece, &buffers, start, start + size)
        guard_table_put(&moving->buffers, piece);
    if (buffers_forget(start, start + size))
        release_idle();
}

static void move_holes(const struct guard *buffer, intptr_t distance)
{
    sparse_bits_clear(&holes, buffer->start + distance, buffer->end + distance);
    for (uintptr_t at = buffer->start, next; at < buffer->end; at = next) {
        next = sparse_bits_run_end(&holes, at, buffer->end);
        if (sparse_bits_has(&holes, at))
            sparse_bits_set(&holes, at + distance, next + distance);
    }
}

void buffers_attach(struct moving_buffers *moving, uintptr_t start, size_t size)
{
    intptr_t distance = start - moving->start;
    FOR_EACH_PIECE(piece, &moving->buffers, moving->start, moving->start + size) {
        if (distance && (piece.flags & GUARD_HAS_HOLES))
            move_holes(&piece, distance);
        struct guard moved = piece;
        moved.start += distance;
        moved.end += distance;
        const char *problem = buffers_watch(moved);
        if (problem)
            gap_unwatched(NULL, problem);
    }
    guard_table_free(&moving->buffers);
}

const char *guards_buffer_filled(struct guard buffer)
{
    gap_say(guards->stop_reason);
    if (guards->stopped || buffer.start == buffer.end)
        return NULL;
    thread_memory_note();
    guards_lock();
    const char *problem = buffers_watch(buffer);
    guards_unlock();
    struct trace_buffer_note note = {host_time_ns(), buffer.file, buffer.offset,
                                     guard_size(&buffer)};
    struct trace_stream *stream = host_stream();
    if (stream && guards_buffer_extent(buffer.start, guard_size(&buffer)))
        trace_write_note(stream, TRACE_TAG_BUFFER, &note, sizeof note, NULL, 0);
    return problem;
}

void guards_buffer_released(uintptr_t address, size_t size)
{
    if (!guards_buffer_extent(address, size))
        return;
    GUARDS_LOCKED;
    buffers_forget(address, address + size);
    release_idle();
}

void guards_buffers_leave(struct moving_buffers *moving, uintptr_t address, size_t size)
{
    GUARDS_LOCKED;
    buffers_detach(moving, address, size);
}

void guards_buffers_arrive(struct moving_buffers *moving, uintptr_t address, size_t size)
{
    thread_memory_note();
    GUARDS_LOCKED;
    buffers_attach(moving, address, size);
}
