/*
 * A buffer that lies within guards of one displacement is redirected. One that crosses their edge
 * is copied. So is a structure that holds a pointer to either, since it may be read-only or shared.
 */
#include "tracer/loads/guards/redirect.h"

#include "common/raw_memory.h"

#include <errno.h>
#include <string.h>

enum cover {
    COVER_NONE,
    COVER_WHOLE,
    COVER_MIXED
};

static enum cover cover_of(const struct redirect *redirect, const struct call_buffer *buffer,
                           intptr_t *displacement)
{
    uintptr_t at = buffer->address, end = at + buffer->size;
    struct guard guard;
    while (at < end && redirect->host->next_guard(redirect->walk->context, at, &guard) &&
           guard.start < end) {
        if (guard.start > at || (at != buffer->address && guard.displacement != *displacement))
            return COVER_MIXED;
        *displacement = guard.displacement;
        at = guard.end;
    }
    if (at == buffer->address)
        return COVER_NONE;
    return at >= end ? COVER_WHOLE : COVER_MIXED;
}

static void free_changes(struct redirect *redirect)
{
    if (redirect->changes != redirect->first_changes)
        raw_free(redirect->changes, redirect->change_capacity * sizeof *redirect->changes);
}

static bool note_change(struct redirect *redirect, struct redirect_change change)
{
    if (redirect->change_count == redirect->change_capacity) {
        size_t capacity = 32 * redirect->change_capacity;
        struct redirect_change *changes = raw_allocate(capacity * sizeof change);
        if (!changes)
            return false;
        memcpy(changes, redirect->changes, redirect->change_count * sizeof change);
        free_changes(redirect);
        redirect->changes = changes;
        redirect->change_capacity = capacity;
    }
    redirect->changes[redirect->change_count++] = change;
    return true;
}

static bool is_readable(const struct redirect *redirect, uintptr_t address)
{
    char byte;
    return redirect->walk->copy_in(redirect->walk->context, &byte, address, 1);
}

/* Where the kernel would fault on this buffer, so that it can fault at that byte of the copy. */
static uintptr_t usable_end(const struct redirect *redirect, const struct call_buffer *buffer)
{
    uintptr_t at = buffer->address, end = at + buffer->size;
    bool only_filled = (buffer->use & BUFFER_COUNTED) && !(buffer->use & BUFFER_READ);
    while (at < end && is_readable(redirect, at)) {
        struct guard guard;
        if (!redirect->host->next_guard(redirect->walk->context, at, &guard))
            guard.start = guard.end = end;
        bool guarded = guard.start <= at;
        if (guarded && (buffer->use & BUFFER_WRITTEN) && !(guard.protection & PROT_WRITE))
            break;
        /* Programs offer far more room than a call fills, so that is not probed page by page. */
        if (only_filled)
            at = guarded ? guard.end : guard.start;
        else
            at = page_down(at) + page_size();
    }
    return at < end ? at : end;
}

/* The copy keeps the buffer's place in its page, for the sake of O_DIRECT. */
static bool copy_buffer(struct redirect *redirect, struct redirect_level *level, bool fenced)
{
    const struct call_buffer *buffer = &level->buffer;
    void *context = redirect->walk->context;
    size_t size = usable_end(redirect, buffer) - buffer->address;
    fenced |= size < buffer->size;
    size_t lead = fenced ? buffer->address % page_size() : 0;
    uintptr_t copy = size ? redirect->host->scratch(context, lead + size, fenced) : 0;
    if (!copy)
        return !size;
    copy += lead;
    bool needs_contents = (buffer->use & BUFFER_READ) || !(buffer->use & BUFFER_COUNTED);
    if ((needs_contents && !redirect->host->copy(context, copy, buffer->address, size)) ||
        !note_change(redirect, (struct redirect_change){buffer->address, copy, size}))
        return false;
    level->target = copy;
    level->is_copy = true;
    return true;
}

/* Has the kernel find the buffer at `depth` at its target. */
static bool repoint(struct redirect *redirect, int depth)
{
    for (; depth > 0; depth--) {
        const struct redirect_level *level = &redirect->levels[depth];
        struct redirect_level *holder = &redirect->levels[depth - 1];
        bool moves = !holder->is_copy && !(holder->buffer.use & BUFFER_IN_PLACE);
        if (moves && !(copy_buffer(redirect, holder, false) && holder->is_copy))
            return false;
        uintptr_t place =
            (holder->is_copy ? holder->target : holder->buffer.address) + level->buffer.pointer;
        if (!note_change(redirect, (struct redirect_change){level->buffer.address, place, 0}) ||
            !redirect->host->copy_out(redirect->walk->context, place, &level->target,
                                      sizeof level->target))
            return false;
        if (!moves)
            return true;
    }
    redirect->arguments[redirect->levels[0].buffer.pointer] = redirect->levels[0].target;
    return true;
}

static void visit_before(void *context, const struct call_buffer *buffer)
{
    struct redirect *redirect = context;
    struct redirect_level *level = &redirect->levels[buffer->depth];
    *level = (struct redirect_level){.buffer = *buffer, .target = buffer->address};
    redirect->walk->visit(redirect->walk->context, buffer);

    intptr_t displacement = 0;
    enum cover cover = cover_of(redirect, buffer, &displacement);
    if (cover == COVER_NONE)
        return;
    redirect->guarded = true;
    if (cover == COVER_WHOLE && !displacement)
        return;

    bool placed = !(buffer->use & BUFFER_KEPT);
    if (placed && cover == COVER_WHOLE)
        level->target += displacement;
    else if (placed)
        placed = !(buffer->use & BUFFER_IN_PLACE) && copy_buffer(redirect, level, true);
    if (!placed || !repoint(redirect, buffer->depth)) {
        *level = (struct redirect_level){.buffer = *buffer, .target = buffer->address};
        redirect->host->lift(redirect->walk->context, buffer);
    }
}

/* Buffers come in the order in which they were copied, so each search starts where one ended. */
static const struct redirect_change *find_copy(struct redirect *redirect, uintptr_t address)
{
    for (size_t i = 0; i < redirect->change_count; i++) {
        size_t index = (redirect->search_start + i) % redirect->change_count;
        const struct redirect_change *change = &redirect->changes[index];
        if (change->size && change->original == address) {
            redirect->search_start = index + 1;
            return change;
        }
    }
    return NULL;
}

static void visit_after(void *context, const struct call_buffer *buffer)
{
    struct redirect *redirect = context;
    const struct redirect_change *copy =
        buffer->use & BUFFER_WRITTEN ? find_copy(redirect, buffer->address) : NULL;
    if (copy && !redirect->host->copy(redirect->walk->context, copy->original, copy->place,
                                      copy->size < buffer->size ? copy->size : buffer->size))
        redirect->faulted = true;
    redirect->walk->visit(redirect->walk->context, buffer);
}

static bool forward_copy_in(void *context, void *to, uintptr_t from, size_t size)
{
    const struct call_walk *walk = ((struct redirect *)context)->walk;
    return walk->copy_in(walk->context, to, from, size);
}

static bool forward_is_own_process(void *context, long pid)
{
    const struct call_walk *walk = ((struct redirect *)context)->walk;
    return walk->is_own_process && walk->is_own_process(walk->context, pid);
}

static bool forward_is_read_only(void *context, int fd)
{
    const struct call_walk *walk = ((struct redirect *)context)->walk;
    return walk->is_read_only && walk->is_read_only(walk->context, fd);
}

static struct call_walk walk_with(struct redirect *redirect,
                                  void (*visit)(void *, const struct call_buffer *))
{
    return (struct call_walk){
        .number = redirect->walk->number,
        .arguments = redirect->walk->arguments,
        .context = redirect,
        .copy_in = forward_copy_in,
        .visit = visit,
        .is_own_process = forward_is_own_process,
        .is_read_only = forward_is_read_only,
    };
}

void redirect_begin(struct redirect *redirect, const struct call_walk *walk,
                    const struct redirect_host *host)
{
    memcpy(redirect->arguments, walk->arguments, sizeof redirect->arguments);
    redirect->guarded = redirect->faulted = false;
    redirect->walk = walk;
    redirect->host = host;
    redirect->changes = redirect->first_changes;
    redirect->change_capacity = sizeof redirect->first_changes / sizeof *redirect->first_changes;
    redirect->change_count = redirect->search_start = 0;
    struct call_walk before = walk_with(redirect, visit_before);
    call_memory_before(&before);
}

long redirect_end(struct redirect *redirect, long result)
{
    if (!redirect->guarded)
        return result;
    for (size_t i = redirect->change_count; i-- > 0;) {
        const struct redirect_change *change = &redirect->changes[i];
        if (!change->size)
            redirect->host->copy_out(redirect->walk->context, change->place, &change->original,
                                     sizeof change->original);
    }
    struct call_walk after = walk_with(redirect, visit_after);
    call_memory_after(&after, result);
    free_changes(redirect);
    return redirect->faulted ? -EFAULT : result;
}
