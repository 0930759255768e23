/* The less usual uses of io_uring and kernel AIO. */
/* Build with: -luring */
/* Run with: fast ptrace */
#include "case.h"
#include <liburing.h>
#include <linux/aio_abi.h>

static _Alignas(PAGE) char buffer[4 * PAGE];
static struct io_uring ring;

static void start_ring(unsigned flags)
{
    if (io_uring_queue_init(4, &ring, flags) != 0)
        _exit(EXIT_SKIP);
}

static int complete_one(void)
{
    struct io_uring_cqe *done;
    MUST(io_uring_submit_and_wait(&ring, 1) >= 0 && io_uring_wait_cqe(&ring, &done) == 0);
    int result = done->res;
    io_uring_cqe_seen(&ring, done);
    return result;
}

static int read_through_ring(int fd, unsigned flags, long length, long offset)
{
    struct io_uring_sqe *request = io_uring_get_sqe(&ring);
    io_uring_prep_read(request, fd, buffer, length, offset);
    request->flags = flags;
    return complete_one();
}

static void ring_wraps_many_times(void)
{
    int fd = open_data(O_RDONLY);
    start_ring(0);
    for (long i = 0; i < 100; i++)
        expect("read", i * 1000, read_through_ring(fd, 0, 1 + i, i * 1000));
}

static void wide_entries(void)
{
    int fd = open_data(O_RDONLY);
    start_ring(IORING_SETUP_SQE128 | IORING_SETUP_CQE32);
    for (long i = 0; i < 10; i++)
        expect("read", i, read_through_ring(fd, 0, 7, i));
}

static void short_failed_and_unpositioned(void)
{
    int fd = open_data(O_RDONLY);
    start_ring(0);
    expect("read", DATA_SIZE - 5, read_through_ring(fd, 0, 100, DATA_SIZE - 5));
    show(read_through_ring(open_data(O_WRONLY), 0, 100, 0));
    expect("read", 0, read_through_ring(fd, 0, 30, -1));
    expect("read", 30, read_through_ring(fd, 0, 30, -1));
    expect("read", 60, read(fd, buffer, 4));
}

static void registered_files_buffers_and_ring(void)
{
    int files[] = {open(self_path, O_RDONLY), open_data(O_RDONLY)};
    start_ring(0);
    MUST(io_uring_register_files(&ring, files, 2) == 0);
    MUST(io_uring_register_buffers(&ring, &(struct iovec){buffer, PAGE}, 1) == 0);
    io_uring_register_ring_fd(&ring);
    MUST(read_through_ring(0, IOSQE_FIXED_FILE, 9, 0) == 9);
    expect("read", 11, read_through_ring(1, IOSQE_FIXED_FILE, 22, 11));
    MUST(io_uring_register_files_update(&ring, 0, &files[1], 1) == 1);
    expect("read", 33, read_through_ring(0, IOSQE_FIXED_FILE, 44, 33));
    io_uring_prep_read_fixed(io_uring_get_sqe(&ring), files[1], buffer, 66, 55, 0);
    expect("read", 55, complete_one());
}

static void closed_and_opened_by_the_ring(void)
{
    int fd = -1;
    start_ring(0);
    MUST(read(fd = open(self_path, O_RDONLY), buffer, 1) == 1);
    io_uring_prep_close(io_uring_get_sqe(&ring), fd);
    MUST(complete_one() == 0);
    io_uring_prep_openat(io_uring_get_sqe(&ring), AT_FDCWD, data_path, O_RDONLY, 0);
    MUST(complete_one() == fd);
    expect("read", 0, read(fd, buffer, 12));
}

static long read_through_aio(aio_context_t context, struct iocb request)
{
    struct io_event done;
    if (syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}) != 1)
        return -errno;
    MUST(syscall(SYS_io_getevents, context, 1, 1, &done, NULL) == 1);
    return done.res;
}

static void aio_direct_vectored_and_refused(void)
{
    aio_context_t context = 0;
    int direct = open(data_path, O_RDONLY | O_DIRECT);
    if (direct < 0 || syscall(SYS_io_setup, 2, &context) != 0)
        _exit(EXIT_SKIP);
    struct iocb request = {.aio_fildes = direct, .aio_buf = (uintptr_t)buffer, .aio_nbytes = PAGE};
    for (; request.aio_offset < DATA_SIZE; request.aio_offset += PAGE)
        expect("read", request.aio_offset, read_through_aio(context, request));
    request.aio_fildes = open_data(O_WRONLY);
    show(read_through_aio(context, request));

    struct iovec parts[] = {{buffer, 10}, {buffer + 100, 20}};
    expect("read", 9,
           read_through_aio(context, (struct iocb){.aio_lio_opcode = IOCB_CMD_PREADV,
                                                   .aio_fildes = open_data(O_RDONLY),
                                                   .aio_buf = (uintptr_t)parts,
                                                   .aio_nbytes = 2,
                                                   .aio_offset = 9}));
}

CASES(CASE(ring_wraps_many_times), CASE(wide_entries), CASE(short_failed_and_unpositioned),
      CASE(registered_files_buffers_and_ring), CASE(closed_and_opened_by_the_ring),
      CASE(aio_direct_vectored_and_refused))
