/* A mapping handed to system calls: each buffer that the kernel reads is one load. */
#include "case.h"
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

static char *map;
static int ends[2];

static void show_result(long result)
{
    dprintf(1, "result %ld, errno %d\n", result, result < 0 ? errno : 0);
}

static int scratch_file(void)
{
    int fd = open(".", O_TMPFILE | O_RDWR, 0600);
    MUST(fd >= 0);
    return fd;
}

static void show_received(int fd)
{
    static unsigned char bytes[1 << 16];
    uint64_t hash = 0;
    long length = read(fd, bytes, sizeof bytes);
    for (long i = 0; i < length; i++)
        hash = hash * 31 + bytes[i];
    show(hash + length);
}

/* Puts bytes in the file without touching a mapping. */
static void plant(long offset, const void *bytes, size_t size)
{
    MUST(pwrite(open_data(O_WRONLY), bytes, size, offset) == (long)size);
}

static void start_with_sockets(int protection)
{
    map = map_data(protection, MAP_PRIVATE);
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
}

static void gathered_from_both_kinds_of_memory(void)
{
    start_with_sockets(PROT_READ);
    const struct iovec parts[] = {{map + 10, 100}, {"plain", 5}, {map, 0}, {map + 9000, 5000}};
    show_result(writev(ends[0], parts, 4));
    show(parts[0].iov_base == map + 10);
    show_received(ends[1]);
    expect("load", 10, 100);
    expect("load", 9000, 5000);
    expect_loads(2);
}

static void a_thousand_iovecs(void)
{
    static struct iovec parts[1000];
    start_with_sockets(PROT_READ);
    for (int i = 0; i < 1000; i++) {
        parts[i] = (struct iovec){map + 100 * i, 7};
        expect("load", 100 * i, 7);
    }
    show_result(writev(ends[0], parts, 1000));
    show_received(ends[1]);
    expect_loads(1000);
}

static void a_short_write_loads_what_it_took(void)
{
    map = map_data(PROT_READ, MAP_SHARED);
    MUST(pipe2(ends, O_NONBLOCK) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 2 * PAGE) == 2 * PAGE);
    struct iovec parts[] = {{map, PAGE}, {map + 10 * PAGE, 5 * PAGE}, {map + 90 * PAGE, 1}};
    show_result(writev(ends[1], parts, 3));
    show_result(write(ends[1], map + 50 * PAGE, PAGE));
    show_result(write(-1, map + 60 * PAGE, PAGE));
    expect("load", 0, PAGE);
    expect("load", 10 * PAGE, PAGE);
    expect_loads(2);
}

static void iovecs_that_are_in_the_mapping(void)
{
    start_with_sockets(PROT_READ);
    plant(64, &(struct iovec){map + 5000, 30}, sizeof(struct iovec));
    show_result(writev(ends[0], (struct iovec *)(map + 64), 1));
    show_received(ends[1]);
    expect("load", 64, sizeof(struct iovec));
    expect("load", 5000, 30);
    expect_loads(2);
}

static void sent_as_messages(void)
{
    start_with_sockets(PROT_READ);
    struct iovec parts[] = {{map + 100, 10}, {map + 200, 20}, {map + 300, 30}};
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = parts, .msg_iovlen = 1}},
                                 {.msg_hdr = {.msg_iov = parts + 1, .msg_iovlen = 2}}};
    show_result(sendmmsg(ends[0], messages, 2, 0));
    show(messages[0].msg_len * 1000 + messages[1].msg_len);
    show(messages[1].msg_hdr.msg_iov == parts + 1);
    show_result(sendmsg(ends[0], &messages[0].msg_hdr, 0));
    show_result(send(ends[0], map + 400, 40, 0));
    for (int i = 0; i < 4; i++)
        show_received(ends[1]);
    for (int i = 1; i <= 4; i++)
        expect("load", 100 * i, 10 * i);
    expect_loads(5);
}

static void received_into_the_mapping(void)
{
    start_with_sockets(PROT_READ | PROT_WRITE);
    struct iovec part = {map + 800, 8};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    for (int i = 0; i < 3; i++)
        MUST(send(ends[0], &"a datagram that is too long"[i], 20, 0) == 20);
    show_result(recvmsg(ends[1], &message.msg_hdr, 0));
    show(message.msg_hdr.msg_flags + load8(map + 800));
    show_result(recvmmsg(ends[1], &message, 1, 0, NULL));
    show(message.msg_len + (message.msg_hdr.msg_iov == &part) + load8(map + 800));
    show_result(recv(ends[1], map + 800, 8, 0));
    show(load8(map + 800));
    expect("load", 800, 8);
    expect_loads(3);
}

static void read_into_the_mapping(void)
{
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    expect("read", 70000, pread(open_data(O_RDONLY), map + 16, 9000, 70000));
    show_result(fstat(0, (struct stat *)(map + 20000)));
    show(load8(map + 16));
    expect("load", 16, 8);
    expect_loads(1);
}

static void the_programs_protection_holds(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    show_result(read(open("/dev/zero", O_RDONLY), map, 10));
    MUST(mprotect(map, PAGE, PROT_NONE) == 0);
    show_result(write(scratch_file(), map, 10));
    show_result(access(map, F_OK));
    expect_loads(0);
}

static void paths(void)
{
    struct stat status;
    plant(100, "first\0second", 13);
    plant(PAGE - 3, "across", 7);
    map = map_data(PROT_READ, MAP_SHARED);
    show_result(mkdir(map + 100, 0700));
    show_result(rename(map + 100, map + 106));
    show_result(stat(map + 106, &status));
    show_result(open(map + PAGE - 3, O_RDONLY));
    expect("load", 100, 13);
    expect("load", PAGE - 3, 7);
    expect_loads(5);
}

static void a_socket_address(void)
{
    struct sockaddr_un address = {AF_UNIX, "socket"};
    plant(256, &address, sizeof address);
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    socklen_t length = sizeof address;
    show_result(bind(fd, (struct sockaddr *)(map + 256), 9));
    show_result(getsockname(fd, (struct sockaddr *)(map + 512), &length));
    show(length + load8(map + 512));
    expect("load", 256, 9);
    expect("load", 512, 8);
    expect_loads(2);
}

static void structures(void)
{
    MUST(pipe(ends) == 0);
    plant(0, &(struct timespec){0, 1000}, sizeof(struct timespec));
    plant(64, &(struct pollfd){ends[1], POLLOUT, 0}, sizeof(struct pollfd));
    plant(128, &(int){1}, sizeof(int));
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    show_result(nanosleep((struct timespec *)map, NULL));
    show_result(poll((struct pollfd *)(map + 64), 1, 0));
    show_result(ioctl(ends[0], FIONBIO, map + 128));
    show_result(ioctl(ends[0], FIONREAD, map + 256));
    show(load8(map + 64) + load8(map + 256));
    expect("load", 0, sizeof(struct timespec));
    expect("load", 64, 8);
    expect("load", 128, sizeof(int));
    expect("load", 256, 8);
    expect_loads(5);
}

static void arguments_and_environment(void)
{
    static const char TEXT[] = "/bin/sh\0echo $0 $WORD\0WORD=mapped";
    plant(1000, TEXT, sizeof TEXT);
    map = map_data(PROT_READ, MAP_SHARED);
    expect("load", 1000, sizeof TEXT);
    execve(map + 1000, (char *[]){"sh", "-c", map + 1008, NULL}, (char *[]){map + 1022, NULL});
    MUST(!"exec failed");
}

static void spliced_into_a_pipe(void)
{
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    MUST(pipe(ends) == 0);
    show_result(vmsplice(ends[1], &(struct iovec){map + 100, 5000}, 1, 0));
    show_result(vmsplice(ends[0], &(struct iovec){map + 80000, 8}, 1, 0));
    show_received(ends[0]);
    show(load8(map + 80000));
    expect("load", 100, 5000);
    expect("load", 80000, 8);
    expect_loads(2);
}

static void copied_within_the_process(void)
{
    uint64_t value = 0;
    map = map_data(PROT_READ, MAP_PRIVATE);
    struct iovec plain = {&value, 8}, first = {map + 40, 8}, second = {map + 80, 8};
    if (process_vm_readv(getpid(), &plain, 1, &first, 1, 0) != 8 && errno != EFAULT)
        _exit(EXIT_SKIP);
    show(value);
    show_result(process_vm_writev(getpid(), &second, 1, &plain, 1, 0));
    show(value);
    expect("load", 40, 8);
    expect("load", 80, 8);
    expect_loads(2);
}

static void written_by_kernel_aio(void)
{
    aio_context_t context = 0;
    struct io_event event;
    map = map_data(PROT_READ, MAP_PRIVATE);
    if (syscall(SYS_io_setup, 1, &context) != 0)
        _exit(EXIT_SKIP);
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_PWRITE,
                           .aio_fildes = scratch_file(),
                           .aio_buf = (uintptr_t)map + 300,
                           .aio_nbytes = 6000};
    show_result(syscall(SYS_io_submit, context, 1, (struct iocb *[]){&request}));
    show_result(syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
    show(event.res + (event.obj == (uintptr_t)&request) + (request.aio_buf - (uintptr_t)map));
    show_received(request.aio_fildes);
    expect("load", 300, 6000);
    expect_loads(1);
}

static void futex_words_are_no_loads(void)
{
    plant(64, &(int){0}, sizeof(int));
    map = map_data(PROT_READ | PROT_WRITE, MAP_SHARED);
    show_result(syscall(SYS_futex, map + 64, FUTEX_WAIT, 1, NULL));
    pid_t child = fork();
    if (child == 0)
        _exit(syscall(SYS_futex, map + 64, FUTEX_WAIT, 0, NULL));
    while (syscall(SYS_futex, map + 64, FUTEX_WAKE, 1) == 0)
        usleep(1000);
    wait_for(child);
    expect_loads(0);
}

static void place(char *at, long offset)
{
    int flags = MAP_FIXED | MAP_PRIVATE | (offset < 0 ? MAP_ANONYMOUS : 0);
    MUST(mmap(at, PAGE, PROT_READ | PROT_WRITE, flags, offset < 0 ? -1 : open_data(O_RDONLY),
              offset < 0 ? 0 : offset) == at);
}

static void across_neighbouring_mappings(void)
{
    start_with_sockets(PROT_READ);
    place(map + PAGE, 50 * PAGE);
    show_result(write(ends[0], map + PAGE - 10, PAGE + 30));
    show_received(ends[1]);
    expect("load", PAGE - 10, 10);
    expect("load", 50 * PAGE, PAGE);
    expect("load", 2 * PAGE, 20);
    expect_loads(3);
}

static void across_the_edge_of_a_mapping(void)
{
    start_with_sockets(PROT_READ | PROT_WRITE);
    place(map + PAGE, -1);
    memset(map + PAGE, 7, PAGE);
    show_result(write(ends[0], map + PAGE - 10, PAGE + 30));
    show_result(read(ends[1], map + PAGE - 100, PAGE + 50));
    show(load8(map + PAGE - 16) + load8(map + PAGE) + load8(map + 2 * PAGE - 96));
    expect("load", PAGE - 16, 16);
    expect("load", 2 * PAGE, 20);
    expect_loads(3);
}

static void off_the_end_of_a_mapping(void)
{
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    MUST(mmap(map + PAGE, PAGE, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
         MAP_FAILED);
    MUST(pipe(ends) == 0);
    show_result(write(ends[1], map, 3 * PAGE));
    show_result(read(open("/dev/zero", O_RDONLY), map + PAGE - 100, 1000));
    expect("load", 0, PAGE);
    expect_loads(1);
}

static void past_the_end_of_the_file(void)
{
    start_with_sockets(PROT_READ);
    show_result(write(ends[0], map + DATA_SIZE - 20, 100));
    show_received(ends[1]);
    expect("load", DATA_SIZE - 20, 20);
    expect_loads(1);
}

CASES(CASE(gathered_from_both_kinds_of_memory), CASE(a_thousand_iovecs),
      CASE(a_short_write_loads_what_it_took), CASE(iovecs_that_are_in_the_mapping),
      CASE(sent_as_messages), CASE(received_into_the_mapping), CASE(read_into_the_mapping),
      CASE(the_programs_protection_holds), CASE(paths), CASE(a_socket_address), CASE(structures),
      CASE(arguments_and_environment), CASE(spliced_into_a_pipe), CASE(copied_within_the_process),
      CASE(written_by_kernel_aio), CASE(futex_words_are_no_loads),
      CASE(across_neighbouring_mappings), CASE(across_the_edge_of_a_mapping),
      CASE(off_the_end_of_a_mapping), CASE(past_the_end_of_the_file))
