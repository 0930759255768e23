/* Answers what an address means, for accesses by the program and by the kernel. */
#include "tracer/loads/guards/engine.h"

static void clip_to_file(const struct guard *guard, uintptr_t address, struct guard_span *span)
{
    uint64_t size = mapped_file_size(guard, address);
    uint64_t held = size > guard->offset ? size - guard->offset : 0;
    if (held >= guard_size(guard))
        return;
    uintptr_t file_end = guard->start + held;
    if (address < file_end) {
        span->end = file_end;
    } else {
        span->start = file_end;
        span->offset += held;
        span->file = 0;
        span->fleeting = true;
    }
}

static bool read_span(uintptr_t address, struct guard *guard, struct guard_span *span)
{
    bool found = guard_table_next(&guards->table, address, guard);
    if (!found || guard->start > address) {
        *span = (struct guard_span){.start = guard_table_end_below(&guards->table, address),
                                    .end = found ? guard->start : UINTPTR_MAX};
        return false;
    }
    *span = (struct guard_span){
        .start = guard->start,
        .end = guard->end,
        .displacement = guard->displacement,
        .offset = guard->offset,
        .file = guard->file,
        .protection = guard->protection,
    };
    if (guard->flags & GUARD_BUFFER_PAGES)
        buffers_narrow_span(address, span);
    return true;
}

bool guards_span_at(uintptr_t address, struct guard_span *span)
{
    struct guard guard;
    bool guarded = GUARDS_ASK(read_span(address, &guard, span));
    if (guarded && guard.source)
        clip_to_file(&guard, address, span);
    return guarded;
}

void spans_record_range(void *stack, struct file_bytes bytes)
{
    struct trace_load_range range = {.file = bytes.file,
                                     .stack = *(uint32_t *)stack,
                                     .offset = bytes.offset,
                                     .length = bytes.length};
    struct trace_stream *stream = host_stream();
    if (stream)
        trace_write_load_range(stream, host_time_ns(), range);
}

void spans_record_kernel_load(uintptr_t start, uintptr_t end, uint32_t stack)
{
    spans_of_files(start, end, spans_record_range, &stack);
}

bool guards_find(uintptr_t address, struct guard_span *span)
{
    if (guards_by_page)
        *span = (struct guard_span){.end = UINTPTR_MAX};
    return !guards_by_page && guards_span_at(address, span) && span->displacement;
}

uintptr_t guards_real_address(uintptr_t address, size_t *size)
{
    struct guard guard;
    if (!guards_next(address, &guard))
        return address;
    bool inside = guard.start <= address;
    uintptr_t end = inside ? guard.end : guard.start;
    if (inside && !guard.displacement) {
        pages_touch(address, PROT_READ, NULL);
        end = page_down(address) + page_size();
    }
    *size = MIN(*size, end - address);
    return inside ? address + guard.displacement : address;
}

/* A host outside may be at a stop where no page can open. */
bool guards_copy_part(void *ours, uintptr_t theirs, size_t *size, bool inwards)
{
    int tid = guards_may_page ? guard_host->thread()->tid : 0;
    struct guard piece;
    if (!tid || !guards_piece(theirs, theirs + *size, &piece) || piece.start > theirs ||
        piece.displacement) {
        uintptr_t real = guards_in_use ? guards_real_address(theirs, size) : theirs;
        return guard_host->copy(ours, real, *size, inwards);
    }
    *size = guard_size(&piece);
    return piece.protection & (inwards ? PROT_READ : PROT_WRITE) &&
           (guard_host->copy(ours, theirs, *size, inwards) ||
            copy_closed(tid, ours, theirs, *size, inwards) == (long)*size);
}

bool guards_absorb_fault(uintptr_t address, int access, struct frame_state state)
{
    if (guards->costly_file)
        costly_relieve();
    uint64_t generation = guards_read_begin();
    struct guard guard;
    if (guards_piece(address, address + 1, &guard))
        return guard.displacement ? robust_lift_pending()
                                  : pages_touch(address, access & ~PROT_EXEC, &state);
    /* The guard may have gone between the fault and now. A fault that comes again is real. */
    struct guard_thread *thread = guard_host->thread();
    bool may_be_stale = generation != thread->retried_generation;
    thread->retried_generation = generation;
    if (!may_be_stale && !thread->tid)
        guards_check_mutexes(); /* the thread may be about to die */
    return may_be_stale;
}

bool host_copy_string_in(char *to, uintptr_t from, size_t capacity)
{
    /* Pieces are aligned, so that none reaches into a page that the string does not. */
    const size_t piece = 64;
    for (size_t length = 0; length < capacity;) {
        size_t part = MIN(piece - (from + length) % piece, capacity - length);
        if (!host_copy_in(to + length, from + length, part))
            return false;
        for (; part; part--)
            if (!to[length++])
                return true;
    }
    to[capacity - 1] = '\0';
    return true;
}
