/*
 * process_vm_readv and process_vm_writev on another traced process, as MPI libraries use them to
 * pass large messages. The other side makes no call, so the caller looks behind its guards itself.
 */
#include "common/raw_memory.h"
#include "common/text.h"
#include "tracer/loads/guard_calls.h"
#include "tracer/loads/guards/gaps.h"
#include "tracer/loads/guards/placement.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/host.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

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

static long copy_at(const struct program_call *call, struct iovec local, uintptr_t address)
{
    struct iovec remote = {(void *)address, local.iov_len};
    return raw_syscall(call->number, call->arguments[0], &local, 1, &remote, 1, 0);
}

/* In page mode the bytes are where they were, and this file reaches pages that are closed. */
static long copy_closed(const struct program_call *call, struct iovec local, uintptr_t address)
{
    char buffer[48];
    struct text path = text_in(buffer, sizeof buffer);
    text_add(&path, "/proc/");
    text_add_number(&path, (uint32_t)call->arguments[0]);
    text_add(&path, "/mem");
    long fd = raw_syscall(SYS_openat, AT_FDCWD, path.bytes, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return fd;
    raw_syscall(SYS_lseek, fd, address, SEEK_SET);
    long result = call->number == SYS_process_vm_readv
                      ? host_read(fd, local.iov_base, local.iov_len)
                      : raw_syscall(SYS_write, fd, local.iov_base, local.iov_len);
    raw_syscall(SYS_close, fd);
    return result;
}

static long copy_part(const struct program_call *call, struct iovec local, struct iovec remote)
{
    size_t size = local.iov_len < remote.iov_len ? local.iov_len : remote.iov_len;
    uintptr_t address = (uintptr_t)remote.iov_base;
    struct iovec real = {(void *)guards_real_address((uintptr_t)local.iov_base, &size), 0};
    real.iov_len = size;
    long copied = copy_at(call, real, address);
    if (copied == -EFAULT && guards_by_page)
        copied = copy_closed(call, real, address);
    else if (copied == -EFAULT)
        copied = copy_at(call, real, preferred_place(address));
    if (copied > 0 && call->number == SYS_process_vm_readv)
        guards_stored((uintptr_t)local.iov_base, copied);
    return copied;
}

long guards_finish_remote_copy(const struct program_call *call, long result)
{
    const long *arguments = call->arguments;
    struct cursor local = {arguments[1], arguments[2], {0}},
                  remote = {arguments[3], arguments[4], {0}};
    if (result < 0 && result != -EFAULT)
        return result;
    long total = result > 0 ? result : 0;
    for (long copied = total; advance(&local, copied) && advance(&remote, copied) &&
                              (copied = copy_part(call, local.part, remote.part)) > 0;)
        total += copied;
    if (!total || total == result)
        return result;
    gap_remote_copy();
    return total;
}
