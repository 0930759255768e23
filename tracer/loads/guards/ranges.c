/* Calls that act on every mapping in a range: each guarded piece gets one at its second address. */
#include "tracer/loads/guards/engine.h"

enum {
    ADVICE_POPULATE_READ = 22,
    ADVICE_POPULATE_WRITE = 23,
    ADVICE_DONTNEED_LOCKED = 24,
    ADVICE_GUARD_INSTALL = 102,
    PROTECTION_BITS = PROT_READ | PROT_WRITE | PROT_EXEC,
};

static long call_on(struct program_call *call, uintptr_t address, size_t size, size_t skipped)
{
    long *arguments = call->arguments, given[] = {arguments[0], arguments[1], arguments[2]};
    arguments[0] = address;
    arguments[1] = size;
    if (call->number == SYS_mincore)
        arguments[2] += skipped / page_size();
    long result = guards_perform(call);
    memcpy(arguments, given, sizeof given);
    return result;
}

static long raw_call_on(const struct program_call *call, uintptr_t address, size_t size)
{
    return host_call(call->number, address, size, call->arguments[2], call->arguments[3],
                     call->arguments[4]);
}

/* Locked. */
static long protect_piece(const struct program_call *call, struct guard piece)
{
    int protection = call->arguments[2] & PROTECTION_BITS;
    long result = raw_call_on(call, guard_real_start(&piece), guard_size(&piece));
    if (result != 0)
        return result;
    piece.protection = protection & PROT_WRITE ? protection | PROT_READ : protection;
    guard_add(piece);
    /* Code is left alone. A protection key is checked by registers that a handler does not have. */
    bool has_key = call->number == SYS_pkey_mprotect && (int)call->arguments[3] > 0;
    struct trace_stream *stream = guard_host->stream();
    if (protection & PROT_EXEC && piece.source && stream)
        file_note_unwatched(stream, ((const struct mapped_file *)piece.source)->path,
                            TRACE_UNWATCHED_EXECUTABLE);
    if ((protection & PROT_EXEC) || has_key)
        guards_restore(piece.start, piece.end, has_key || (piece.flags & GUARD_BUFFER_PAGES));
    else
        pages_close(piece.start, piece.end);
    return 0;
}

/* Locked. Both halves must agree on what a child inherits. */
static long set_inherited(const struct program_call *call, struct guard piece)
{
    long result = raw_call_on(call, piece.start, guard_size(&piece));
    if (result == 0)
        result = raw_call_on(call, guard_real_start(&piece), guard_size(&piece));
    if (result != 0)
        return result;
    piece.flags &= ~GUARD_NOT_INHERITED;
    if ((int)call->arguments[2] == MADV_DONTFORK)
        piece.flags |= GUARD_NOT_INHERITED;
    guard_add(piece);
    return 0;
}

static long change_locked(const struct program_call *call, uintptr_t start, uintptr_t end,
                          long (*change)(const struct program_call *, struct guard))
{
    long result = 0;
    GUARDS_LOCKED;
    guards_will_change();
    while (start < end && result == 0) {
        struct guard piece;
        if (!guard_table_piece(&guards->table, start, end, &piece))
            piece.start = end;
        if (piece.start > start)
            result = raw_call_on(call, start, piece.start - start);
        else
            result = guard_table_reserve(&guards->table, 2) ? change(call, piece) : -ENOMEM;
        start = piece.start > start ? piece.start : piece.end;
    }
    return result;
}

/* The guard's piece that begins at `start`, or else what lies before the next one. */
static struct guard stretch_from(uintptr_t start, uintptr_t end)
{
    struct guard piece;
    if (!guards_piece(start, end, &piece))
        piece.start = end;
    return piece.start > start ? (struct guard){.start = start, .end = piece.start} : piece;
}

/* These may take long, so no lock is held. madvise and msync go on past a hole, and then fail. */
static long apply_to_pieces(struct program_call *call, uintptr_t start, uintptr_t end)
{
    bool passes_holes = call->number == SYS_madvise || call->number == SYS_msync;
    long outcome = 0;
    for (uintptr_t at = start; at < end;) {
        struct guard piece = stretch_from(at, end);
        long result = call_on(call, guard_real_start(&piece), guard_size(&piece), at - start);
        if (result != 0 && !(result == -ENOMEM && passes_holes))
            return result;
        outcome = outcome ? outcome : result;
        at = piece.end;
    }
    return outcome;
}

/* The kernel refuses to fill or lock pages that are closed. */
static long apply_opened(const struct program_call *call, uintptr_t start, uintptr_t end)
{
    long result = 0;
    pages_open_for_call(start, end);
    for (struct guard piece = {.end = start}; piece.end < end && result == 0;) {
        piece = stretch_from(piece.end, end);
        result = raw_call_on(call, guard_real_start(&piece), guard_size(&piece));
    }
    pages_end_call();
    return result;
}

static bool discards_contents(int advice)
{
    return advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE ||
           advice == ADVICE_DONTNEED_LOCKED || advice == ADVICE_GUARD_INSTALL;
}

static long advise(struct program_call *call, uintptr_t start, uintptr_t end)
{
    int advice = call->arguments[2];
    if (advice == MADV_DONTFORK || advice == MADV_DOFORK)
        return change_locked(call, start, end, set_inherited);
    if (guards_may_page && (advice == ADVICE_POPULATE_READ || advice == ADVICE_POPULATE_WRITE))
        return apply_opened(call, start, end);
    long result = apply_to_pieces(call, start, end);
    if (result == 0 && discards_contents(advice)) {
        GUARDS_LOCKED;
        buffers_forget(start, end);
    }
    return result;
}

long mappings_apply(struct program_call *call)
{
    long number = call->number;
    bool locks = number == SYS_mlock || number == SYS_mlock2;
    uintptr_t address = call->arguments[0];
    uintptr_t start = page_down(address), end = page_up(address + call->arguments[1]);
    if (number == SYS_mlockall || (address != start && !locks && number != SYS_munlock) ||
        !guards_overlap(start, end))
        return guards_perform(call);

    if (number == SYS_mprotect || number == SYS_pkey_mprotect)
        return change_locked(call, start, end, protect_piece);
    if (number == SYS_madvise)
        return advise(call, start, end);
    if (locks && guards_may_page)
        return apply_opened(call, start, end);
    if (number != SYS_remap_file_pages && number != SYS_mseal)
        return apply_to_pieces(call, start, end);
    if (number == SYS_mseal)
        gap_say("the program sealed traced memory with mseal, which no guard could be taken off "
                "again, so later loads from it are missing; leave it unsealed while recording");
    guards_lift_range(start, end - start);
    return guards_perform(call);
}

/* On its own process this is madvise for each range. Others take only harmless hints. */
long mappings_advise_process(struct program_call *call)
{
    const long *arguments = call->arguments;
    size_t count = arguments[2];
    struct iovec range;
    long total = 0, result = 0;
    if (!guards_overlap(0, UINTPTR_MAX) || count > IOV_MAX ||
        host_call(call->number, arguments[0], 0, 0, MADV_NORMAL, arguments[4]) != 0)
        return guards_perform(call);
    for (size_t i = 0; i < count; i++)
        if (!host_copy_in(&range, arguments[1] + i * sizeof range, sizeof range) ||
            (long)range.iov_len < 0)
            return guards_perform(call);

    const struct program_call given = *call;
    call->number = SYS_madvise;
    for (size_t i = 0; i < count && result == 0; i++) {
        host_copy_in(&range, given.arguments[1] + i * sizeof range, sizeof range);
        memcpy(call->arguments, (long[]){(long)range.iov_base, range.iov_len, given.arguments[3]},
               3 * sizeof(long));
        result = mappings_apply(call);
        total += result == 0 ? range.iov_len : 0;
    }
    *call = given;
    return total ? total : result;
}
