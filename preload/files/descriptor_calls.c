#include "preload/files/file_calls.h"

#include <linux/close_range.h>
#include <sched.h>

/* Whatever gives a descriptor also clears its slot: the last one may have been closed unseen. */
long descriptor_open(struct call *call)
{
    long fd = lookups_perform(call);
    if (fd >= 0 && call->program.number == SYS_pidfd_getfd)
        descriptors_forget(call->thread, fd, fd);
    else if (fd >= 0)
        descriptors_opened(call->thread, fd);
    return fd;
}

long descriptor_open_pair(struct call *call)
{
    long result = call_perform(call);
    int ends[2];
    if (result == 0 &&
        host_copy_in(ends, call->program.arguments[call->info->path_arg], sizeof ends)) {
        descriptors_opened(call->thread, ends[0]);
        descriptors_opened(call->thread, ends[1]);
    }
    return result;
}

static void forget_received(const struct thread *thread, uintptr_t control, size_t size)
{
    struct cmsghdr header;
    for (size_t at = 0;
         at + sizeof header <= size && host_copy_in(&header, control + at, sizeof header) &&
         header.cmsg_len >= sizeof header;
         at += CMSG_ALIGN(header.cmsg_len)) {
        if (header.cmsg_level != SOL_SOCKET || header.cmsg_type != SCM_RIGHTS)
            continue;
        int fd;
        for (size_t i = sizeof header; i + sizeof fd <= header.cmsg_len; i += sizeof fd)
            if (host_copy_in(&fd, control + at + i, sizeof fd))
                descriptors_forget(thread, fd, fd);
    }
}

long descriptor_receive(struct call *call)
{
    long result = call_perform(call);
    struct msghdr message;
    if (result >= 0 && host_copy_in(&message, call->program.arguments[1], sizeof message))
        forget_received(call->thread, (uintptr_t)message.msg_control, message.msg_controllen);
    return result;
}

long descriptor_send(struct call *call)
{
    struct msghdr message;
    if (call->program.number != SYS_sendmsg ||
        (host_copy_in(&message, call->program.arguments[1], sizeof message) &&
         message.msg_controllen))
        descriptors_may_be_shared();
    return call_perform(call);
}

/* Slots are cleared before the call: after it, another thread may already have the number. */
static void closing(struct thread *thread, int fd)
{
    descriptors_forget(thread, fd, fd);
    if (!thread->is_guest)
        queues_closed(&own_queues, fd);
}

long descriptor_close(struct call *call)
{
    closing(call->thread, call->program.arguments[0]);
    return call_perform(call);
}

long descriptor_close_range(struct call *call)
{
    const long *arguments = call->program.arguments;
    if (arguments[2] & CLOSE_RANGE_UNSHARE && !call->thread->is_guest && threads_are_several())
        descriptors_stop_caching();
    if (!(arguments[2] & CLOSE_RANGE_CLOEXEC))
        descriptors_forget(call->thread, arguments[0], arguments[1]);
    return call_perform(call);
}

long descriptor_duplicate(struct call *call)
{
    int from = call->program.arguments[0], replaced = call->program.arguments[1];
    long number = call->program.number;
    if ((number == SYS_dup2 || number == SYS_dup3) && replaced != from)
        closing(call->thread, replaced);
    long to = call_perform(call);
    if (to >= 0 && to != from)
        descriptors_duplicated(call->thread, from, to);
    return to;
}

long descriptor_control(struct call *call)
{
    int command = call->program.arguments[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return descriptor_duplicate(call);
    return call_perform(call);
}

long descriptor_unshare(struct call *call)
{
    if (call->program.arguments[0] & CLONE_FILES && !call->thread->is_guest &&
        threads_are_several())
        descriptors_stop_caching();
    return call_perform(call);
}
