/*
 * process_vm_readv and process_vm_writev on another traced process, as MPI libraries use them to
 * pass large messages. The other side makes no call, so the caller looks behind its guards itself.
 */
#include "common/seccomp.h"
#include "tracer/loads/guards/engine.h"

/* What is left of an array of iovecs. */
struct cursor {
    uintptr_t next;
    size_t count;
    struct iovec part;
};

/* Skips `size` bytes. False at the end. */
static bool advance(struct cursor *cursor, size_t size)
{
    while (size >= cursor->part.iov_len) {
        size -= cursor->part.iov_len;
        if (!cursor->count || !host_copy_in(&cursor->part, cursor->next, sizeof cursor->part))
            return false;
        cursor->next += sizeof cursor->part;
        cursor->count--;
    }
    cursor->part =
        (struct iovec){(char *)cursor->part.iov_base + size, cursor->part.iov_len - size};
    return true;
}

long copy_closed(int pid, void *ours, uintptr_t theirs, size_t size, bool inwards)
{
    char path[48];
    text_format(path, sizeof path, "/proc/%u/mem", pid);
    long fd = raw_open(path, O_RDWR);
    if (fd < 0)
        return fd;
    raw_syscall(SYS_lseek, fd, theirs, SEEK_SET);
    long result = inwards ? raw_read(fd, ours, size) : raw_syscall(SYS_write, fd, ours, size);
    raw_syscall(SYS_close, fd);
    return result;
}

static long copy_at(const struct program_call *call, struct iovec ours, uintptr_t address)
{
    struct iovec remote = {(void *)address, ours.iov_len};
    return raw_syscall(call->number, call->arguments[0], &ours, 1, &remote, 1, 0);
}

/* At most a page of the caller's, by way of the host's own memory. */
static long copy_part(const struct program_call *call, struct iovec local, struct iovec remote)
{
    char bytes[SMALLEST_PAGE_SIZE];
    uintptr_t here = (uintptr_t)local.iov_base, there = (uintptr_t)remote.iov_base;
    size_t size = MIN(local.iov_len, sizeof bytes - here % sizeof bytes);
    struct iovec ours = {bytes, remote.iov_len < size ? remote.iov_len : size};
    bool reads = call->number == SYS_process_vm_readv;
    if (!reads && !host_copy_in(bytes, here, ours.iov_len))
        return 0;
    long copied = copy_at(call, ours, there);
    if (copied == -EFAULT && !guards_by_page)
        copied = copy_at(call, ours, preferred_place(there));
    if (copied == -EFAULT && guards_may_page)
        copied = copy_closed(call->arguments[0], bytes, there, ours.iov_len, reads);
    if (copied <= 0 || !reads)
        return copied;
    guards_stored(here, copied);
    return host_copy_out(here, bytes, copied) ? copied : 0;
}

long guards_finish_remote_copy(const struct program_call *call, long result)
{
    const long *arguments = call->arguments;
    struct cursor local = {arguments[1], arguments[2], {0}},
                  remote = {arguments[3], arguments[4], {0}};
    if (result < 0 && result != -EFAULT)
        return result;
    long total = MAX(result, 0);
    for (long copied = total; advance(&local, copied) && advance(&remote, copied) &&
                              (copied = copy_part(call, local.part, remote.part)) > 0;)
        total += copied;
    if (!total || total == result)
        return result;
    gap_say("one process copied another's traced memory with process_vm_readv or "
            "process_vm_writev, as MPI does, and those loads are missing");
    return total;
}
