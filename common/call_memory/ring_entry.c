/* An io_uring request uses memory as the system call that it stands for would. */
#include "arch/syscall.h"
#include "common/call_memory.h"

#include <linux/io_uring.h>

enum {
    OP_SEND_ZERO_COPY = 47,
    OP_SENDMSG_ZERO_COPY = 48
};

/* The system call whose second and third arguments are like the entry's address and length. */
static long similar_call(uint8_t opcode)
{
    switch (opcode) {
    case IORING_OP_READ:
    case IORING_OP_READ_FIXED:
    case IORING_OP_RECV:
    case IORING_OP_MADVISE:
        return SYS_read;
    case IORING_OP_WRITE:
    case IORING_OP_WRITE_FIXED:
    case IORING_OP_SEND:
    case OP_SEND_ZERO_COPY:
        return SYS_write;
    case IORING_OP_READV:
        return SYS_readv;
    case IORING_OP_WRITEV:
        return SYS_writev;
    case IORING_OP_RECVMSG:
        return SYS_recvmsg;
    case IORING_OP_SENDMSG:
    case OP_SENDMSG_ZERO_COPY:
        return SYS_sendmsg;
    default:
        return -1;
    }
}

void call_memory_of_ring_entry(const struct io_uring_sqe *entry, struct call_walk walk)
{
    long arguments[6] = {entry->fd, entry->addr, entry->len};
    walk.number = similar_call(entry->opcode);
    walk.arguments = arguments;
    /* Of another request it is known only that these two fields may be pointers. */
    if (walk.number < 0) {
        arguments[0] = 0;
        arguments[2] = entry->addr2;
    }
    call_memory_before(&walk);
}
