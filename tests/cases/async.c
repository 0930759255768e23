/* Reads that the kernel carries out from a queue. */
/* Build with: -luring */
/* Run with: fast ptrace */
#include "case.h"
#include <liburing.h>
#include <linux/aio_abi.h>

static char buffer[PAGE];

static void io_uring_reads(void)
{
    struct io_uring ring;
    struct io_uring_cqe *done;
    struct iovec part = {buffer, 100};
    int fd = open_data(O_RDONLY);
    if (io_uring_queue_init(8, &ring, 0) != 0)
        _exit(EXIT_SKIP);
    io_uring_prep_read(io_uring_get_sqe(&ring), fd, buffer, 512, 8192);
    io_uring_prep_readv(io_uring_get_sqe(&ring), fd, &part, 1, 300);
    MUST(io_uring_submit_and_wait(&ring, 2) == 2);
    for (int i = 0; i < 2; i++) {
        MUST(io_uring_wait_cqe(&ring, &done) == 0 && done->res > 0);
        io_uring_cqe_seen(&ring, done);
    }
    expect("read", 8192, 512);
    expect("read", 300, 100);
}

static void kernel_aio(void)
{
    aio_context_t context = 0;
    struct iocb request = {.aio_fildes = open_data(O_RDONLY),
                           .aio_lio_opcode = IOCB_CMD_PREAD,
                           .aio_buf = (uintptr_t)buffer,
                           .aio_nbytes = 1024,
                           .aio_offset = 2048};
    struct iocb *list[] = {&request};
    struct io_event done;
    if (syscall(SYS_io_setup, 4, &context) != 0)
        _exit(EXIT_SKIP);
    MUST(syscall(SYS_io_submit, context, 1, list) == 1);
    MUST(syscall(SYS_io_getevents, context, 1, 1, &done, NULL) == 1);
    expect("read", 2048, done.res);
}

CASES(CASE(io_uring_reads), CASE(kernel_aio))
