/* Makes a system call that may have been given guarded memory, and records what the kernel read. */
#include "common/raw_memory.h"
#include "tracer/loads/guards/buffers.h"
#include "tracer/loads/guards/gaps.h"
#include "tracer/loads/guards/mapped_files.h"
#include "tracer/loads/guards/pages.h"
#include "tracer/loads/guards/pins.h"
#include "tracer/loads/guards/placement.h"
#include "tracer/loads/guards/redirect.h"
#include "tracer/loads/guards/robust.h"
#include "tracer/loads/guards/scratch.h"
#include "tracer/loads/guards/side_effects.h"
#include "tracer/loads/guards/spans.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/guards/thread_memory.h"
#include "tracer/loads/host.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MOST_ATTEMPTS = 4
};

struct attempt {
    const struct program_call *call;
    bool finished;
    bool stack_known;
    uint32_t stack;
    struct scratch scratch;
};

static uint32_t stack_of(struct attempt *attempt)
{
    if (!attempt->stack_known)
        attempt->stack = attempt->call->stack ? attempt->call->stack(attempt->call) : 0;
    attempt->stack_known = true;
    return attempt->stack;
}

static void tell_unsized(void *context, struct file_bytes bytes)
{
    (void)context;
    (void)bytes;
    gap_unsized_read();
}

static void record_use(struct attempt *attempt, const struct call_buffer *buffer)
{
    uintptr_t start = buffer->address, end = start + buffer->size;
    struct guard piece;
    if (!guards_piece(start, end, &piece))
        return;
    if ((buffer->use & BUFFER_READ) && !(buffer->use & BUFFER_NO_LOAD)) {
        if (guards_by_page)
            pages_read_by_call(start, end, stack_of(attempt));
        else if (buffer->use & BUFFER_UNSIZED)
            spans_of_files(start, end, tell_unsized, NULL);
        else
            spans_record_kernel_load(start, end, stack_of(attempt));
    }
    if ((buffer->use & BUFFER_WRITTEN) && !(buffer->use & BUFFER_UNSIZED))
        guards_stored(start, buffer->size);
}

/* An exec that succeeds never returns, so what it reads is recorded first. */
static bool never_returns(const struct program_call *call)
{
    return call->number == SYS_execve || call->number == SYS_execveat;
}

static void visit(void *context, const struct call_buffer *buffer)
{
    struct attempt *attempt = context;
    if (attempt->finished != never_returns(attempt->call))
        record_use(attempt, buffer);
    if (attempt->finished)
        return;
    if (guards_by_page)
        pages_open_for_call(buffer->address, buffer->address + buffer->size);
    else if (buffer->use & BUFFER_NO_LOAD)
        pin_futex(buffer->address);
    else if (buffers_in_use)
        pin_range(buffer->address, buffer->address + buffer->size);
}

static bool copy_in(void *context, void *to, uintptr_t from, size_t size)
{
    (void)context;
    return host_copy_in(to, from, size);
}

static bool copy_out(void *context, uintptr_t to, const void *from, size_t size)
{
    (void)context;
    return host_copy_out(to, from, size);
}

/* One side is the program's memory and the other a copy, which is never guarded. */
static bool copy(void *context, uintptr_t to, uintptr_t from, size_t size)
{
    struct guard piece;
    if (guards_piece(from, from + size, &piece))
        return copy_in(context, (void *)to, from, size);
    return copy_out(context, to, (const void *)from, size);
}

static bool is_own_process(void *context, long pid)
{
    (void)context;
    return raw_syscall(SYS_tgkill, raw_syscall(SYS_getpid), pid, 0) == 0;
}

static bool is_read_only(void *context, int fd)
{
    (void)context;
    return (raw_syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

static bool next_guard(void *context, uintptr_t address, struct guard *guard)
{
    (void)context;
    return guards_next(address, guard);
}

static uintptr_t take_scratch(void *attempt, size_t size, bool fenced)
{
    return scratch_take(&((struct attempt *)attempt)->scratch, size, fenced);
}

static void lift(void *context, const struct call_buffer *buffer)
{
    (void)context;
    guards_lift_range(buffer->address, buffer->size);
}

static long perform_redirected(struct attempt *attempt, const struct call_walk *walk)
{
    static const struct redirect_host HOST = {next_guard, copy_out, copy, take_scratch, lift};
    struct redirect redirect;
    attempt->scratch.used = 0;
    attempt->scratch.blocks = NULL;
    redirect_begin(&redirect, walk, &HOST);
    if (redirect.guarded && !buffers_in_use)
        pin_range(0, INTPTR_MAX);
    long result = attempt->call->perform(attempt->call, redirect.arguments);
    if (redirect.guarded)
        result = futex_wake_earlier_waiters(attempt->call, result);
    attempt->finished = true;
    result = redirect_end(&redirect, result);
    scratch_free(&attempt->scratch);
    pins_release();
    return result;
}

static long perform_opened(struct attempt *attempt, const struct call_walk *walk)
{
    call_memory_before(walk);
    long result = attempt->call->perform(attempt->call, attempt->call->arguments);
    attempt->finished = true;
    call_memory_after(walk, result);
    pages_end_call();
    return result;
}

static long perform_once(const struct program_call *call)
{
    struct attempt attempt;
    attempt.call = call;
    attempt.finished = attempt.stack_known = false;
    struct call_walk walk = {
        call->number, call->arguments, &attempt, copy_in, visit, is_own_process, is_read_only,
    };
    return guards_by_page ? perform_opened(&attempt, &walk) : perform_redirected(&attempt, &walk);
}

/* A driver may have followed a pointer of its own into a guard. */
static bool lift_for_opaque_call(const struct program_call *call)
{
    struct guard any;
    if (!call_memory_is_opaque(call->number) || !guards_next(0, &any))
        return false;
    guards_lift_range(0, INTPTR_MAX);
    return true;
}

/* The commonest calls skip the walk. Without buffers, no guard can appear under a call. */
static bool is_plain_transfer(const struct program_call *call)
{
    long number = call->number;
    uintptr_t start = call->arguments[1];
    struct guard piece;
    return (number == SYS_pread64 || number == SYS_read || number == SYS_write ||
            number == SYS_pwrite64) &&
           !buffers_in_use && start + call->arguments[2] >= start &&
           !guards_piece(start, start + call->arguments[2], &piece);
}

long guards_perform(const struct program_call *call)
{
    if (buffers_in_use) {
        thread_memory_note();
        guards_release_idle_pages();
    }
    if (guards_in_use && !guards_by_page)
        robust_lift_held();
    if (!guards_in_use || !call_uses_memory(call->number))
        return sizes_follow(call, call->perform(call, call->arguments));
    if (is_plain_transfer(call))
        return call->perform(call, call->arguments);

    for (int attempts = 1;; attempts++) {
        uint64_t version = guards_read_begin();
        long result = perform_once(call);
        if (result != -EFAULT || attempts == MOST_ATTEMPTS ||
            !(guards_changed(version) || lift_for_opaque_call(call)))
            return sizes_follow(call, result);
    }
}
