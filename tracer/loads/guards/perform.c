/* Makes a system call that may have been given guarded memory, and records what the kernel read. */
#include "tracer/loads/guards/engine.h"

static const int MOST_ATTEMPTS = 4;

static uint32_t stack_of(struct guarded_call *call)
{
    if (!call->stack_known)
        call->stack = call->program->stack(call->program);
    call->stack_known = true;
    return call->stack;
}

static void tell_unsized(UNUSED void *context, UNUSED struct file_bytes bytes)
{
    gap_say("a system call such as ioctl was given traced memory, and how much of it the kernel "
            "read is not known");
}

static void record_use(struct guarded_call *call, const struct call_buffer *buffer)
{
    uintptr_t start = buffer->address, end = start + buffer->size;
    if (!guards_overlap(start, end))
        return;
    if ((buffer->use & BUFFER_READ) && !(buffer->use & BUFFER_NO_LOAD)) {
        if (guards_by_page)
            pages_read_by_call(start, end, stack_of(call));
        else if (buffer->use & BUFFER_UNSIZED)
            spans_of_files(start, end, tell_unsized, NULL);
        else
            spans_record_kernel_load(start, end, stack_of(call));
    }
    if ((buffer->use & BUFFER_WRITTEN) && !(buffer->use & BUFFER_UNSIZED))
        guards_stored(start, buffer->size);
}

/* An exec that succeeds never returns, so what it reads is recorded first. */
static bool never_returns(const struct call_walk *walk)
{
    return walk->number == SYS_execve || walk->number == SYS_execveat;
}

/* Such a call may do anything to the mapping, and from any byte of it on. */
static void lift_for_unknown_call(uintptr_t address)
{
    struct guard guard;
    if (!guards_next(address, &guard) || guard.start > address)
        return;
    gap_say("a system call that this readscope does not know was given traced memory, so later "
            "loads from it are missing; a newer readscope may know the call");
    guards_lift_range(guard.start, guard_size(&guard));
}

static void visit_before(const struct call_walk *walk, const struct call_buffer *buffer)
{
    struct guarded_call *call = walk->context;
    uintptr_t start = buffer->address, end = start + buffer->size;
    if (never_returns(walk))
        record_use(call, buffer);
    if (buffer->use & BUFFER_KEPT && buffer->use & BUFFER_UNSIZED)
        lift_for_unknown_call(start);
    else if (buffer->use & BUFFER_KEPT && buffer->use & BUFFER_NO_LOAD)
        guards_lift_range(start, buffer->size);
    if (guards_may_page)
        pages_open_for_call(start, end);
    if (guards_by_page)
        return;
    if (buffer->use & BUFFER_NO_LOAD)
        pin_futex(start);
    else if (buffers_in_use)
        pin_range(start, end);
    if (!redirect_buffer(call, buffer))
        guards_lift_range(start, buffer->size);
}

static void visit_after(const struct call_walk *walk, const struct call_buffer *buffer)
{
    redirect_copy_back(walk->context, buffer);
    if (!never_returns(walk))
        record_use(walk->context, buffer);
}

static struct call_walk walk_of(struct guarded_call *call, call_buffer_visitor *visit)
{
    return (struct call_walk){call->program->number,
                              call->program->arguments,
                              call,
                              host_copy_in,
                              visit,
                              guard_host->is_own_process,
                              .is_read_only = guard_host->is_read_only};
}

/* The commonest calls skip the walk. Without buffers, no guard can appear under a call. */
static bool is_plain_transfer(const struct program_call *call)
{
    long number = call->number;
    uintptr_t start = call->arguments[1], end = start + call->arguments[2];
    return (number == SYS_pread64 || number == SYS_read || number == SYS_write ||
            number == SYS_pwrite64) &&
           !buffers_in_use && end >= start && !guards_overlap(start, end);
}

void guards_begin_call(struct guarded_call *call)
{
    const struct program_call *program = call->program;
    memcpy(call->arguments, program->arguments, sizeof call->arguments);
    call->guarded = call->faulted = call->stack_known = false;
    call->walked = call_uses_memory(program->number) && !is_plain_transfer(program);
    if (!call->walked)
        return;
    call->version = guards_read_begin();
    call->changes = call->first_changes;
    call->change_capacity = COUNT_OF(call->first_changes);
    call->change_count = call->search_start = call->room_used = 0;
    struct call_walk walk = walk_of(call, visit_before);
    call_memory_before(&walk);
    if (call->guarded && !buffers_in_use && !guards_may_page)
        pin_range(0, INTPTR_MAX);
}

/* A private futex goes by its address, and threads may be waiting there from before the guard. */
static long wake_earlier_waiters(const struct program_call *call, long result)
{
    const long *arguments = call->arguments;
    int operation = arguments[1], wanted = arguments[2];
    if (call->number != SYS_futex || result < 0 || result >= wanted ||
        (operation != FUTEX_WAKE_PRIVATE && operation != FUTEX_WAKE_BITSET_PRIVATE))
        return result;
    long more = host_call(SYS_futex, arguments[0], operation, wanted - result, 0, 0, arguments[5]);
    return more > 0 ? result + more : result;
}

static long finish_walk(struct guarded_call *call, long result)
{
    if (call->guarded && buffers_in_use)
        result = wake_earlier_waiters(call->program, result);
    if (call->guarded || guards_by_page) {
        struct call_walk walk = walk_of(call, visit_after);
        redirect_restore_pointers(call);
        call_memory_after(&walk, result);
        redirect_free(call);
    }
    if (guards_may_page)
        pages_end_call();
    else
        pins_release();
    return call->faulted ? -EFAULT : result;
}

/* A driver may have followed a pointer of its own into a guard. */
static bool lift_for_opaque_call(const struct program_call *call)
{
    if (!call_memory_is_opaque(call->number) || !guards_overlap(0, INTPTR_MAX))
        return false;
    guards_lift_range(0, INTPTR_MAX);
    return true;
}

long guards_end_call(struct guarded_call *call, long result)
{
    const struct program_call *program = call->program;
    bool was_disturbed = call->walked && guards_changed(call->version);
    if (call->walked)
        result = finish_walk(call, result);
    bool again = call->walked && result == -EFAULT ? was_disturbed || lift_for_opaque_call(program)
                                                   : limits_follow(program, result);
    call->attempts = again ? (call->attempts + 1) % MOST_ATTEMPTS : 0;
    if (result >= 0)
        mapped_files_follow(program);
    return result;
}

long guards_perform(const struct program_call *program)
{
    if (!guards_in_use)
        return program->perform(program, program->arguments);
    if (buffers_in_use) {
        thread_memory_note();
        guards_release_idle_pages();
    }
    guards_check_mutexes();
    if (is_plain_transfer(program))
        return program->perform(program, program->arguments);

    _Alignas(uint64_t) char room[CALL_ROOM_SIZE];
    struct guarded_call call;
    call.program = program;
    call.room = guard_host->thread()->tid ? 0 : (uintptr_t)room;
    call.attempts = 0;
    long result;
    do {
        guards_begin_call(&call);
        result = guards_end_call(&call, program->perform(program, call.arguments));
    } while (call.attempts);
    return result;
}
