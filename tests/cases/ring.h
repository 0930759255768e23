/* One request through an io_uring of its own, with no library. */
#pragma once

#include "case.h"
#include <linux/io_uring.h>

static inline int ring_submit(struct io_uring_sqe request)
{
    struct io_uring_params setup = {0};
    int ring = syscall(SYS_io_uring_setup, 1, &setup), rights = PROT_READ | PROT_WRITE;
    if (ring < 0 || !(setup.features & IORING_FEAT_SINGLE_MMAP))
        _exit(EXIT_SKIP);
    char *queues = mmap(NULL, PAGE, rights, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(NULL, PAGE, rights, MAP_SHARED, ring, IORING_OFF_SQES);
    *entry = request;
    *(volatile uint32_t *)(queues + setup.sq_off.tail) = 1;
    MUST(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
    MUST(entry->addr == request.addr);
    return ((struct io_uring_cqe *)(queues + setup.cq_off.cqes))->res;
}
