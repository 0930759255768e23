#include "tracer/ptrace/loads/pointers.h"

#include "common/raw_memory.h"
#include "tracer/loads/guards/redirect.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/loads/recording.h"
#include "tracer/ptrace/loads/scratch.h"
#include "tracer/ptrace/process/open_files.h"
#include "tracer/ptrace/process/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>

enum {
    COPY_BLOCK_SIZE = 64 << 10
};

struct redirected_call {
    struct call_walk walk;
    struct redirect redirect;
    uint64_t lifts; /* the space's count at the entry */
};

static bool copy_in(void *task, void *to, uintptr_t from, size_t size)
{
    return guarded_copy_in(task, to, from, size);
}

static bool copy_out(void *task, uintptr_t to, const void *from, size_t size)
{
    return guarded_copy_out(task, to, from, size);
}

static bool copy(void *task, uintptr_t to, uintptr_t from, size_t size)
{
    static char block[COPY_BLOCK_SIZE];
    for (size_t done = 0; done < size; done += sizeof block) {
        size_t part = MIN(size - done, sizeof block);
        if (!copy_in(task, block, from + done, part) || !copy_out(task, to + done, block, part))
            return false;
    }
    return true;
}

static bool next_guard(void *task, uintptr_t address, struct guard *guard)
{
    return guard_table_next(&((struct task *)task)->space->guarded->table, address, guard);
}

static uintptr_t take_scratch(void *task, size_t size, G_GNUC_UNUSED bool fenced)
{
    return scratch_take(task, size);
}

static void lift(void *task, const struct call_buffer *buffer)
{
    guarded_lift(task, page_down(buffer->address), page_up(buffer->address + buffer->size), true);
}

static bool is_own_process(void *task, long pid)
{
    const struct task *named = task_find(pid);
    return named && named->space == ((struct task *)task)->space;
}

static bool is_read_only(void *task, int fd)
{
    int mode;
    return descriptor_state(((struct task *)task)->tid, fd, NULL, &mode) && mode == O_RDONLY;
}

static void record_use(struct task *task, const struct call_buffer *buffer)
{
    if (!(buffer->use & BUFFER_READ) || buffer->use & BUFFER_NO_LOAD)
        return;
    const struct load_origin origin = {.instruction = tracee_call_address(task), .is_call = true};
    if (buffer->use & BUFFER_UNSIZED)
        task_admit_gap(task, TRACE_GAP_OTHER,
                       "a system call read an unknown number of bytes from a mapped file");
    else
        recording_load(task, origin, buffer->address, buffer->address + buffer->size);
}

static void visit(void *context, const struct call_buffer *buffer)
{
    struct task *task = context;
    if (task->lost || !guarded_overlaps(task, buffer->address, buffer->size))
        return;
    if (task->at_call_entry && buffer->use & BUFFER_WRITTEN)
        pages_note_store(task, buffer->address, buffer->address + buffer->size);
    /* An exec that succeeds has no exit in this address space, so its loads are recorded first. */
    if (task->at_call_entry == (syscall_lookup(task->call.number)->role == SYSCALL_EXEC))
        record_use(task, buffer);
}

/* A driver may have followed a pointer of its own into a guard. */
static void retry_unguarded(struct task *task, long result)
{
    if (result != -EFAULT || !guarded_overlaps(task, 0, UINTPTR_MAX))
        return;
    guarded_lift(task, 0, UINTPTR_MAX, true);
    tracee_repeat_call(task);
}

void pointers_redirect(struct task *task)
{
    static const struct redirect_host HOST = {next_guard, copy_out, copy, take_scratch, lift};
    struct call *call = &task->call;
    if (!task->space->guarded->table.count || !call_uses_memory(call->number))
        return;
    if (call_memory_is_opaque(call->number) && !call->on_exit)
        call->on_exit = retry_unguarded;
    struct redirected_call *redirected = g_new(struct redirected_call, 1);
    redirected->walk = (struct call_walk){.number = call->number,
                                          .arguments = call->arguments,
                                          .context = task,
                                          .copy_in = copy_in,
                                          .visit = visit,
                                          .is_own_process = is_own_process,
                                          .is_read_only = is_read_only};
    redirect_begin(&redirected->redirect, &redirected->walk, &HOST);
    if (!redirected->redirect.guarded) {
        g_free(redirected);
        return;
    }
    tracee_set_arguments(task, redirected->redirect.arguments);
    redirected->lifts = task->space->guarded->lifts;
    call->redirected = redirected;
}

void pointers_lift_ring_entry(struct task *task, uintptr_t place)
{
    struct io_uring_sqe entry;
    if (task->space->guarded && guarded_copy_in(task, &entry, place, sizeof entry))
        call_memory_of_ring_entry(
            &entry, (struct call_walk){.context = task, .copy_in = copy_in, .visit = lift});
}

long pointers_restore(struct task *task, long result)
{
    g_autofree struct redirected_call *redirected = g_steal_pointer(&task->call.redirected);
    tracee_set_arguments(task, task->call.arguments);
    result = redirect_end(&redirected->redirect, result);
    tracee_set_result(task, result);
    /* Another thread has moved the bytes from under the call. */
    if (result == -EFAULT && redirected->lifts != task->space->guarded->lifts) {
        task->call.on_exit = NULL;
        tracee_repeat_call(task);
    }
    scratch_give_back(task);
    return result;
}
