/* Answers what an address means, for accesses by the program and by the kernel. */
#include "common/raw_memory.h"
#include "tracer/loads/guards/buffers.h"
#include "tracer/loads/guards/mapped_files.h"
#include "tracer/loads/guards/pages.h"
#include "tracer/loads/guards/robust.h"
#include "tracer/loads/guards/spans.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/host.h"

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
    bool found = guard_table_next(&guards, address, guard);
    if (!found || guard->start > address) {
        *span = (struct guard_span){.start = guard_table_end_below(&guards, address),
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

bool span_at(uintptr_t address, struct guard_span *span)
{
    struct guard guard;
    uint64_t version;
    bool guarded;
    do {
        version = guards_read_begin();
        guarded = read_span(address, &guard, span);
    } while (guards_changed(version));
    if (guarded && guard.source)
        clip_to_file(&guard, address, span);
    return guarded;
}

void spans_of_files(uintptr_t start, uintptr_t end, file_bytes_visitor *visit, void *context)
{
    struct file_bytes run = {0};
    struct guard_span span;
    for (uintptr_t at = start; at < end; at = span.end) {
        span_at(at, &span);
        struct file_bytes part = {span.file, span.offset + (at - span.start),
                                  (span.end < end ? span.end : end) - at};
        if (part.file == run.file && part.offset == run.offset + run.length) {
            run.length += part.length;
            continue;
        }
        if (run.file)
            visit(context, run);
        run = part;
    }
    if (run.file)
        visit(context, run);
}

static void record_range(void *stack, struct file_bytes bytes)
{
    struct trace_load_range range = {
        .file = bytes.file,
        .stack = *(uint32_t *)stack,
        .offset = bytes.offset,
        .length = bytes.length,
    };
    struct trace_stream *stream = host_stream();
    if (stream)
        trace_write_load_range(stream, host_time_ns(), range);
}

void spans_record_kernel_load(uintptr_t start, uintptr_t end, uint32_t stack)
{
    spans_of_files(start, end, record_range, &stack);
}

bool guards_find(uintptr_t address, struct guard_span *span)
{
    if (!guards_by_page)
        return span_at(address, span);
    *span = (struct guard_span){.end = UINTPTR_MAX};
    return false;
}

uintptr_t guards_real_address(uintptr_t address, size_t *size)
{
    struct guard guard;
    if (!guards_next(address, &guard))
        return address;
    bool inside = guard.start <= address;
    uintptr_t end = inside ? guard.end : guard.start;
    if (inside && guards_by_page) {
        pages_touch_for_shim(address);
        end = page_down(address) + page_size();
    }
    if (*size > end - address)
        *size = end - address;
    return inside ? address + guard.displacement : address;
}

bool guards_absorb_fault(const siginfo_t *info, const ucontext_t *context)
{
    static __thread uint64_t retried_generation;
    if (info->si_signo != SIGSEGV || !guards_in_use)
        return false;
    uintptr_t address = (uintptr_t)info->si_addr;
    uint64_t generation = guards_read_begin();
    struct guard piece;
    if (guards_piece(address, address + 1, &piece))
        return guards_by_page ? pages_fault(address, context) : robust_lift_pending();
    /* The guard may have gone between the fault and now. A fault that comes again is real. */
    bool may_be_stale = generation != retried_generation;
    retried_generation = generation;
    if (!may_be_stale && !guards_by_page)
        robust_lift_held(); /* the thread may be about to die */
    return may_be_stale;
}
