/* Every way to come by a descriptor, share it and lose it. */
/* Run with: fast ptrace */
#include "reading.h"
#include <sched.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

static int shared_fd;

static void opened_twice(void)
{
    int first = open_data(O_RDONLY), second = open_data(O_RDONLY);
    read_expecting(first, 0, 100);
    read_expecting(second, 0, 7);
    read_expecting(first, 100, 5);
    read_expecting(second, 7, 7);
}

static int pass_over_a_socket(int fd)
{
    int ends[2];
    char byte = 0;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = (struct cmsghdr *)control;
    *header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    MUST(sendmsg(ends[0], &message, 0) == 1 && recvmsg(ends[1], &message, 0) == 1);
    memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}

static void received_over_a_socket(void)
{
    int fd = open_data(O_RDONLY);
    read_expecting(fd, 0, 10);
    int received = pass_over_a_socket(fd);
    read_expecting(received, 10, 10);
    read_expecting(fd, 20, 10);
    read_expecting(received, 30, 10);
}

static void replaced_by_dup2(void)
{
    int fd = open_data(O_RDONLY), other = open("/dev/zero", O_RDONLY);
    char byte;
    read_expecting(fd, 0, 10);
    MUST(read(other, &byte, 1) == 1);
    int kept = dup(fd);
    MUST(dup2(other, fd) == fd && read(fd, &byte, 1) == 1);
    MUST(dup3(kept, other, O_CLOEXEC) == other);
    read_expecting(other, 10, 10);
    MUST(dup2(999, other) == -1 && dup2(other, other) == other);
    read_expecting(other, 20, 10);
}

static void moved_by_an_append(void)
{
    int fd = open_data(O_RDWR | O_APPEND);
    char byte;
    read_expecting(fd, 0, 10);
    MUST(write(fd, "abc", 3) == 3);
    expect("read", DATA_SIZE + 3, read(fd, &byte, 1));
}

static void moved_by_a_copy_into_it(void)
{
    int fd = open_data(O_RDWR), source = open(self_path, O_RDONLY);
    read_expecting(fd, 0, 10);
    MUST(sendfile(fd, source, NULL, 50) == 50);
    read_expecting(fd, 60, 10);
}

static void unlinked_while_open(void)
{
    int fd = open_data(O_RDONLY);
    MUST(unlink(data_path) == 0);
    read_expecting(fd, 0, 10);
}

static void reopened_through_proc(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", open_data(O_PATH));
    read_expecting(open(path, O_RDONLY), 0, 10);
}

static void failed_reads_are_not_reads(void)
{
    char byte;
    void *volatile nowhere = NULL;
    show(read(open_data(O_WRONLY), &byte, 1) == -1 && errno == EBADF);
    int fd = open_data(O_RDONLY);
    show(read(fd, nowhere, 1) == -1 && errno == EFAULT);
    show(pread(fd, &byte, 1, -1) == -1 && errno == EINVAL);
    read_expecting(fd, 0, 0);
    expect("read", 1L << 40, pread(fd, &byte, 1, 1L << 40));
}

static void no_descriptor_left(void)
{
    int fd = open_data(O_RDONLY);
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
    for (long i = 0; i < 5000; i++)
        pread_at(fd, i * 100, 1);
}

static void *read_blocks(void *unused)
{
    char block[16];
    for (int i = 0; i < 4000; i++)
        MUST(read(shared_fd, block, sizeof block) == sizeof block);
    return unused;
}

static void threads_share_an_offset(void)
{
    pthread_t threads[3];
    shared_fd = open_data(O_RDONLY);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, read_blocks, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (long i = 0; i < 3 * 4000; i++)
        expect("read", i * 16, 16);
}

static void processes_take_turns(void)
{
    int fd = open_data(O_RDONLY), there[2], back[2];
    char token = 0;
    MUST(pipe(there) == 0 && pipe(back) == 0);
    pid_t child = fork();
    for (long turn = 0; turn < 50; turn++) {
        if (child == 0)
            MUST(read(there[0], &token, 1) == 1);
        read_expecting(fd, turn * 20 + (child == 0 ? 10 : 0), 10);
        MUST(write(child == 0 ? back[1] : there[1], &token, 1) == 1);
        if (child != 0)
            MUST(read(back[0], &token, 1) == 1);
    }
    if (child != 0)
        wait_for(child);
}

static void *replace_in_own_table(void *unused)
{
    char byte;
    MUST(unshare(CLONE_FILES) == 0 && dup2(open("/dev/zero", O_RDONLY), shared_fd) == shared_fd);
    MUST(read(shared_fd, &byte, 1) == 1);
    return unused;
}

static void thread_with_its_own_table(void)
{
    shared_fd = open_data(O_RDONLY);
    read_expecting(shared_fd, 0, 10);
    run_in_thread(replace_in_own_table, NULL);
    read_expecting(shared_fd, 10, 10);
}

static void child_reads_twins(void)
{
    char bytes[10];
    for (int i = 0; i < 4; i++)
        MUST(read(20 + i % 2, bytes, sizeof bytes) == sizeof bytes);
    for (long i = 0; i < 4; i++)
        expect("read", 10 * i, 10);
}

static void inherited_twice(void)
{
    int fd = open_data(O_RDONLY);
    MUST(dup2(fd, 20) == 20 && dup2(fd, 21) == 21);
    execl(self_path, self_path, "child_reads_twins", data_path, NULL);
}

static void with_high_numbers(void)
{
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){5001, 5001}) != 0)
        exit(EXIT_SKIP);
    int fd = open_data(O_RDONLY);
    MUST(dup2(fd, 5000) == 5000);
    read_expecting(5000, 0, 10);
    read_expecting(fd, 10, 10);
}

static void read_from_standard_input(void)
{
    read_expecting(0, 0, 10);
    MUST(dup(0) == -1 && errno == EMFILE);
}

static void forked_with_no_descriptor_left(void)
{
    MUST(dup2(open_data(O_RDONLY), 0) == 0);
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (dup(0) >= 0)
        continue;
    run_in_child(read_from_standard_input);
}

CASES(CASE(child_reads_twins), CASE(inherited_twice), CASE(with_high_numbers),
      CASE(forked_with_no_descriptor_left), CASE(opened_twice), CASE(received_over_a_socket),
      CASE(replaced_by_dup2), CASE(moved_by_an_append), CASE(moved_by_a_copy_into_it),
      CASE(unlinked_while_open), CASE(reopened_through_proc), CASE(failed_reads_are_not_reads),
      CASE(no_descriptor_left), CASE(threads_share_an_offset), CASE(processes_take_turns),
      CASE(thread_with_its_own_table))
