#include "tracer/ptrace/loads/remote_copy.h"

#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/process/tracee.h"

#include <errno.h>
#include <sys/uio.h>

/* A place in an array of iovecs in the caller's memory. */
struct cursor {
    uintptr_t next_entry;
    size_t entries_left;
    uintptr_t address;
    size_t size;
};

/* Moves on by `count` bytes. False at the end. */
static bool advance(const struct task *caller, struct cursor *cursor, size_t count)
{
    while (count >= cursor->size) {
        struct iovec entry;
        if (!cursor->entries_left ||
            !guarded_copy_in(caller, &entry, cursor->next_entry, sizeof entry))
            return false;
        count -= cursor->size;
        *cursor = (struct cursor){cursor->next_entry + sizeof entry, cursor->entries_left - 1,
                                  (uintptr_t)entry.iov_base, entry.iov_len};
    }
    cursor->address += count;
    cursor->size -= count;
    return true;
}

static size_t left_in_page(const struct cursor *cursor)
{
    return MIN(cursor->size, page_size() - cursor->address % page_size());
}

void remote_copy_finish(struct task *task, long result)
{
    const long *arguments = task->call.arguments;
    const struct task *other = task_find(arguments[0]);
    if (!other || other->space == task->space || !other->space->guarded ||
        (result < 0 && result != -EFAULT))
        return;
    bool reads = task->call.number == SYS_process_vm_readv;
    struct cursor here = {.next_entry = arguments[1], .entries_left = arguments[2]};
    struct cursor there = {.next_entry = arguments[3], .entries_left = arguments[4]};
    long done = MAX(result, 0);
    for (size_t size = done; advance(task, &here, size) && advance(task, &there, size);
         done += size) {
        char page[LARGEST_PAGE_SIZE];
        size = MIN(left_in_page(&here), left_in_page(&there));
        if (!guarded_copy_in(reads ? other : task, page, (reads ? there : here).address, size) ||
            !guarded_copy_out(reads ? task : other, (reads ? here : there).address, page, size))
            break;
    }
    if (done <= MAX(result, 0))
        return;
    tracee_set_result(task, done);
    task_admit_gap(task, TRACE_GAP_OTHER,
                   "one process copied another's mapped file with process_vm_readv or "
                   "process_vm_writev, as MPI does, and those loads are missing");
}
