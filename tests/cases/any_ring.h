/* An io_uring of four entries with any set-up flags, with no library. */
#pragma once

#include "case.h"
#include <linux/io_uring.h>

enum {
    NO_SQARRAY = 1 << 16,
    CQE_MIXED = 1 << 18,
    SQE_MIXED = 1 << 19,
    SQ_REWIND = 1 << 20,
    PICK_A_SLOT = -1,
};

struct any_ring {
    int fd;
    struct io_uring_params setup;
    char *queues;
    struct io_uring_sqe *entries;
};

static char ring_buffer[PAGE];

static inline struct any_ring ring_with(unsigned flags)
{
    struct any_ring ring = {.setup.flags = flags | NO_SQARRAY};
    int rights = PROT_READ | PROT_WRITE;
    if ((ring.fd = syscall(SYS_io_uring_setup, 4, &ring.setup)) < 0)
        _exit(EXIT_SKIP);
    ring.queues = mmap(NULL, PAGE, rights, MAP_SHARED, ring.fd, IORING_OFF_SQ_RING);
    ring.entries = mmap(NULL, PAGE, rights, MAP_SHARED, ring.fd, IORING_OFF_SQES);
    return ring;
}

/* Waits for the first of them, and returns the result of the last to complete. */
static inline int ring_run(const struct any_ring *ring, const struct io_uring_sqe *entries,
                           unsigned count)
{
    volatile uint32_t *tail = (uint32_t *)(ring->queues + ring->setup.sq_off.tail);
    for (unsigned i = 0; i < count; i++)
        ring->entries[ring->setup.flags & SQ_REWIND ? i : (*tail)++ % 4] = entries[i];
    MUST(syscall(SYS_io_uring_enter, ring->fd, count, 1, IORING_ENTER_GETEVENTS, NULL, 0) > 0);
    uint32_t done = *(volatile uint32_t *)(ring->queues + ring->setup.cq_off.tail);
    *(volatile uint32_t *)(ring->queues + ring->setup.cq_off.head) = done;
    return ((struct io_uring_cqe *)(ring->queues + ring->setup.cq_off.cqes))[(done - 1) % 8].res;
}

static inline struct io_uring_sqe read_entry(int fd, unsigned flags, long offset, long length)
{
    return (struct io_uring_sqe){.opcode = IORING_OP_READ,
                                 .flags = flags,
                                 .fd = fd,
                                 .addr = (uintptr_t)ring_buffer,
                                 .off = offset,
                                 .len = length,
                                 .user_data = offset + 1};
}

static inline int ring_run_one(const struct any_ring *ring, struct io_uring_sqe entry)
{
    return ring_run(ring, &entry, 1);
}

static inline void ring_register_two(const struct any_ring *ring, int first, int second)
{
    MUST(syscall(SYS_io_uring_register, ring->fd, IORING_REGISTER_FILES, (int[]){first, second},
                 2) == 0);
}

/* Sends the file in slot 0 to another ring's slot. */
static inline int ring_pass(const struct any_ring *from, int to, int slot)
{
    return ring_run_one(from, (struct io_uring_sqe){.opcode = IORING_OP_MSG_RING,
                                                    .fd = to,
                                                    .addr = IORING_MSG_SEND_FD,
                                                    .file_index = slot < 0 ? slot : slot + 1,
                                                    .user_data = 99});
}
