/*
 * A buffer that lies within guards of one displacement is redirected. One that crosses their edge
 * is copied. So is a structure that holds a pointer to either, since it may be read-only or shared.
 */
#include "common/raw_memory.h"
#include "tracer/loads/guards/engine.h"

static const int LARGEST_STEP = 64 << 10;

enum cover {
    COVER_NONE,
    COVER_WHOLE,
    COVER_MIXED
};

static enum cover cover_of(const struct call_buffer *buffer, intptr_t *displacement)
{
    uintptr_t at = buffer->address, end = at + buffer->size;
    struct guard guard;
    while (at < end && guards_next(at, &guard) && guard.start < end) {
        if (guard.start > at || (at != buffer->address && guard.displacement != *displacement))
            return COVER_MIXED;
        *displacement = guard.displacement;
        at = guard.end;
    }
    if (at == buffer->address)
        return COVER_NONE;
    return at >= end ? COVER_WHOLE : COVER_MIXED;
}

static void free_changes(const struct guarded_call *call)
{
    if (call->changes != call->first_changes)
        raw_free(call->changes, call->change_capacity * sizeof *call->changes);
}

static bool note_change(struct guarded_call *call, struct call_change change)
{
    if (call->change_count == call->change_capacity) {
        size_t capacity = 32 * call->change_capacity;
        struct call_change *changes = raw_allocate(capacity * sizeof change);
        if (!changes)
            return false;
        memcpy(changes, call->changes, call->change_count * sizeof change);
        free_changes(call);
        call->changes = changes;
        call->change_capacity = capacity;
    }
    call->changes[call->change_count++] = change;
    return true;
}

/* With `fenced`, it starts at a page, and the page after it is inaccessible. Or 0. */
static uintptr_t take_room(struct guarded_call *call, size_t size, bool fenced)
{
    if (!fenced && call->room && size <= CALL_ROOM_SIZE - call->room_used) {
        uintptr_t address = call->room + call->room_used;
        call->room_used += (size + 7) / 8 * 8;
        return address;
    }
    size_t total = page_up(size) + (fenced ? page_size() : 0);
    void *block = guard_host->allocate(total);
    if (block &&
        !note_change(call, (struct call_change){CHANGE_BLOCK, 0, (uintptr_t)block, total})) {
        guard_host->release(block, total);
        return 0;
    }
    if (block && fenced)
        host_call(SYS_mprotect, (uintptr_t)block + page_up(size), page_size(), PROT_NONE);
    return (uintptr_t)block;
}

/* Within the program's address space, by way of the host's. */
static bool copy_within(uintptr_t to, uintptr_t from, size_t size)
{
    char few[CALL_ROOM_SIZE];
    size_t step = size > LARGEST_STEP ? LARGEST_STEP : size;
    char *bytes = step > sizeof few ? raw_allocate(step) : few;
    bool copied = bytes;
    for (size_t done = 0; done < size && copied; done += step) {
        size_t part = size - done < step ? size - done : step;
        copied = host_copy_in(bytes, from + done, part) && host_copy_out(to + done, bytes, part);
    }
    if (bytes && bytes != few)
        raw_free(bytes, step);
    return copied;
}

/* Where the kernel would fault on this buffer, so that it can fault at that byte of the copy. */
static uintptr_t usable_end(const struct call_buffer *buffer)
{
    uintptr_t at = buffer->address, end = at + buffer->size;
    bool only_filled = (buffer->use & BUFFER_COUNTED) && !(buffer->use & BUFFER_READ);
    for (char byte; at < end && host_copy_in(&byte, at, 1);) {
        struct guard guard;
        if (!guards_next(at, &guard))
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
static bool copy_buffer(struct guarded_call *call, struct call_level *level, bool fenced)
{
    const struct call_buffer *buffer = &level->buffer;
    size_t size = usable_end(buffer) - buffer->address;
    fenced |= size < buffer->size;
    size_t lead = fenced ? buffer->address % page_size() : 0;
    uintptr_t copy = size ? take_room(call, lead + size, fenced) : 0;
    if (!copy)
        return !size;
    copy += lead;
    bool needs_contents = (buffer->use & BUFFER_READ) || !(buffer->use & BUFFER_COUNTED);
    if ((needs_contents && !copy_within(copy, buffer->address, size)) ||
        !note_change(call, (struct call_change){CHANGE_COPY, buffer->address, copy, size}))
        return false;
    level->target = copy;
    level->is_copy = true;
    return true;
}

/* Has the kernel find the buffer at `depth` at its target. */
static bool repoint(struct guarded_call *call, int depth)
{
    for (; depth > 0; depth--) {
        const struct call_level *level = &call->levels[depth];
        struct call_level *holder = &call->levels[depth - 1];
        bool moves = !holder->is_copy && !(holder->buffer.use & BUFFER_IN_PLACE);
        if (moves && !(copy_buffer(call, holder, false) && holder->is_copy))
            return false;
        uintptr_t place =
            (holder->is_copy ? holder->target : holder->buffer.address) + level->buffer.pointer;
        if (!note_change(call,
                         (struct call_change){CHANGE_POINTER, level->buffer.address, place, 0}) ||
            !host_copy_out(place, &level->target, sizeof level->target))
            return false;
        if (!moves)
            return true;
    }
    call->arguments[call->levels[0].buffer.pointer] = call->levels[0].target;
    return true;
}

bool redirect_buffer(struct guarded_call *call, const struct call_buffer *buffer)
{
    const struct call_level as_given = {.buffer = *buffer, .target = buffer->address};
    struct call_level *level = &call->levels[buffer->depth];
    *level = as_given;
    intptr_t displacement = 0;
    enum cover cover = cover_of(buffer, &displacement);
    call->guarded |= cover != COVER_NONE;
    if (cover == COVER_NONE || (cover == COVER_WHOLE && !displacement))
        return true;

    bool placed = !(buffer->use & BUFFER_KEPT);
    if (placed && cover == COVER_WHOLE)
        level->target += displacement;
    else if (placed)
        placed = !(buffer->use & BUFFER_IN_PLACE) && copy_buffer(call, level, true);
    if (placed && repoint(call, buffer->depth))
        return true;
    *level = as_given;
    return false;
}

void redirect_restore_pointers(const struct guarded_call *call)
{
    for (size_t i = call->change_count; i-- > 0;)
        if (call->changes[i].kind == CHANGE_POINTER)
            host_copy_out(call->changes[i].place, &call->changes[i].original, sizeof(uintptr_t));
}

/* Buffers come in the order in which they were copied, so each search starts where one ended. */
void redirect_copy_back(struct guarded_call *call, const struct call_buffer *buffer)
{
    for (size_t i = 0; i < call->change_count && buffer->use & BUFFER_WRITTEN; i++) {
        size_t index = (call->search_start + i) % call->change_count;
        const struct call_change *copy = &call->changes[index];
        if (copy->kind == CHANGE_COPY && copy->original == buffer->address) {
            call->search_start = index + 1;
            call->faulted |= !copy_within(copy->original, copy->place,
                                          copy->size < buffer->size ? copy->size : buffer->size);
            return;
        }
    }
}

void redirect_free(const struct guarded_call *call)
{
    for (size_t i = call->change_count; i-- > 0;)
        if (call->changes[i].kind == CHANGE_BLOCK)
            guard_host->release((void *)call->changes[i].place, call->changes[i].size);
    free_changes(call);
}
