/* Reads through libc's descriptor calls. Built with _FORTIFY_SOURCE. */
/* Build with: -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 */
/* Run with: fast ptrace */
#include "case.h"
#include <aio.h>
#include <libgen.h>
#include <sys/sendfile.h>

static char buffer[1 << 16];

static void read_at(int fd, long offset, long length)
{
    MUST(read(fd, buffer, length) == length);
    expect("read", offset, length);
}

static void read_and_seek(void)
{
    int fd = open_data(O_RDONLY);
    read_at(fd, 0, 10);
    read_at(fd, 10, 20);
    lseek(fd, 5000, SEEK_SET);
    read_at(fd, 5000, 7);
    lseek(fd, -100, SEEK_END);
    read_at(fd, DATA_SIZE - 100, 50);
}

static void short_read_at_end(void)
{
    int fd = open_data(O_RDONLY);
    lseek(fd, -30, SEEK_END);
    expect("read", DATA_SIZE - 30, read(fd, buffer, 100));
    expect("read", DATA_SIZE, read(fd, buffer, 100));
}

static void positioned_and_vectored(void)
{
    int fd = open_data(O_RDONLY);
    struct iovec parts[] = {{buffer, 10}, {buffer + 100, 30}};
    expect("read", 777, pread(fd, buffer, 64, 777));
    expect("read", 0, readv(fd, parts, 2));
    expect("read", 9000, preadv(fd, parts, 2, 9000));
    expect("read", 40, preadv2(fd, parts, 2, -1, 0));
    read_at(fd, 80, 5);
}

static void fortified(void)
{
    int fd = open_data(O_RDONLY);
    char small[64];
    volatile size_t length = 48;
    expect("read", 0, read(fd, small, length));
    expect("read", 300, pread(fd, small, length, 300));
}

static void duplicates_share_an_offset(void)
{
    int fd = open_data(O_RDONLY);
    read_at(fd, 0, 10);
    read_at(dup(fd), 10, 10);
    read_at(dup2(fd, 200), 20, 10);
    read_at(fcntl(fd, F_DUPFD_CLOEXEC, 300), 30, 10);
    close(fd);
    read_at(200, 40, 10);
}

static void write_moves_the_offset(void)
{
    int fd = open_data(O_RDWR);
    MUST(write(fd, buffer, 100) == 100);
    read_at(fd, 100, 10);
    MUST(dprintf(fd, "12345") == 5);
    read_at(fd, 115, 10);
}

static void descriptor_reused_for_a_pipe(void)
{
    int fd = open_data(O_RDONLY), ends[2];
    read_at(fd, 0, 10);
    fclose(fdopen(fd, "r"));
    MUST(pipe(ends) == 0 && ends[0] == fd);
    MUST(write(ends[1], "abc", 3) == 3 && read(ends[0], buffer, 3) == 3);
}

static void relative_path_through_a_symlink(void)
{
    int directory = open(dirname(strdup(data_path)), O_RDONLY | O_DIRECTORY);
    MUST(symlinkat(basename(strdup(data_path)), directory, "link") == 0);
    MUST(chdir("/") == 0);
    read_at(openat(directory, "./link", O_RDONLY), 0, 10);
}

static void kernel_copies(void)
{
    int fd = open_data(O_RDONLY), out = open(".", O_TMPFILE | O_RDWR, 0600), ends[2];
    off_t offset = 1000;
    MUST(out >= 0 && pipe(ends) == 0);
    expect("read", 1000, sendfile(out, fd, &offset, 500));
    expect("read", 0, sendfile(out, fd, NULL, 200));
    expect("read", 1500, copy_file_range(fd, &offset, out, NULL, 300, 0));
    expect("read", 200, splice(fd, NULL, ends[1], NULL, 400, 0));
    read_at(fd, 600, 10);
}

static void posix_aio(void)
{
    struct aiocb request = {.aio_fildes = open_data(O_RDONLY),
                            .aio_buf = buffer,
                            .aio_nbytes = 256,
                            .aio_offset = 8192};
    const struct aiocb *list[] = {&request};
    MUST(aio_read(&request) == 0 && aio_suspend(list, 1, NULL) == 0);
    expect("read", 8192, aio_return(&request));
}

static void syscall_function(void)
{
    int fd = syscall(SYS_openat, AT_FDCWD, data_path, O_RDONLY);
    expect("read", 64, syscall(SYS_pread64, fd, buffer, 32, 64));
    expect("read", 0, syscall(SYS_read, fd, buffer, 16));
}

static void errno_and_descriptors_undisturbed(void)
{
    int fd = open_data(O_RDONLY);
    errno = EDOM;
    long got = read(fd, buffer, 10);
    show(errno);
    expect("read", 0, got);
    show(fd);
    show(open("/dev/null", O_RDONLY));
    show(read(999, buffer, 1) == -1 && errno == EBADF);
}

static void every_descriptor_closed(void)
{
    read_at(open_data(O_RDONLY), 0, 10);
    MUST(close_range(3, ~0U, 0) == 0);
    int fd = open_data(O_RDONLY);
    for (long i = 0; i < 100000; i++)
        expect("read", i, pread(fd, buffer, 1, i));
}

CASES(CASE(read_and_seek), CASE(short_read_at_end), CASE(positioned_and_vectored), CASE(fortified),
      CASE(duplicates_share_an_offset), CASE(write_moves_the_offset),
      CASE(descriptor_reused_for_a_pipe), CASE(relative_path_through_a_symlink),
      CASE(kernel_copies), CASE(posix_aio), CASE(syscall_function),
      CASE(errno_and_descriptors_undisturbed), CASE(every_descriptor_closed))
