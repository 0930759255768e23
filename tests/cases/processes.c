/* Threads, children, signals and sudden ends. */
/* Run with: fast ptrace */
#include "reading.h"
#include <spawn.h>

static void child_pread(void)
{
    pread_at(open_data(O_RDONLY), 4242, 42);
}

static void child_stdin(void)
{
    char buffer[20];
    expect("read", 700, read(0, buffer, sizeof buffer));
}

static void *many_preads(void *first)
{
    int fd = open_data(O_RDONLY);
    char buffer[8];
    for (long i = 0; i < 50000; i++)
        MUST(pread(fd, buffer, 8, (long)first + i) == 8);
    return NULL;
}

static void four_threads(void)
{
    pthread_t threads[4];
    for (long t = 0; t < 4; t++)
        pthread_create(&threads[t], NULL, many_preads, (void *)(t * 50000));
    for (long t = 0; t < 4; t++)
        pthread_join(threads[t], NULL);
    for (long i = 0; i < 200000; i++)
        expect("read", i, 8);
}

static void fork_shares_an_offset(void)
{
    int fd = open_data(O_RDONLY);
    char buffer[100];
    expect("read", 0, read(fd, buffer, 10));
    pid_t child = fork();
    if (child == 0) {
        expect("read", 10, read(fd, buffer, 100));
        _exit(0);
    }
    wait_for(child);
    expect("read", 110, read(fd, buffer, 10));
}

// NOLINTBEGIN(clang-analyzer-*fork): shells do just this
static void vfork_redirects_and_execs(void)
{
    int fd = open_data(O_RDONLY);
    lseek(fd, 700, SEEK_SET);
    pid_t child = vfork();
    if (child == 0) {
        dup2(fd, 0);
        close(fd);
        execl(self_path, self_path, "child_stdin", data_path, NULL);
        _exit(EXIT_BROKEN);
    }
    wait_for(child);
    pread_at(fd, 1, 2);
}
// NOLINTEND(clang-analyzer-*fork)

static void spawn_with_empty_environment(void)
{
    char *arguments[] = {(char *)self_path, "child_pread", (char *)data_path, NULL};
    char *environment[] = {NULL};
    pid_t child;
    MUST(posix_spawn(&child, self_path, NULL, NULL, arguments, environment) == 0);
    wait_for(child);
}

static void read_then_exec(void)
{
    pread_at(open_data(O_RDONLY), 1, 2);
    execl(self_path, self_path, "child_pread", data_path, NULL);
    _exit(EXIT_BROKEN);
}

static void exit_status_kept(void)
{
    child_pread();
    _exit(42);
}

static void killed_without_warning(void)
{
    int fd = open_data(O_RDONLY);
    for (long i = 0; i < 1000; i++)
        pread_at(fd, i, 3);
    raise(SIGKILL);
}

static int handler_fd;
static volatile sig_atomic_t handler_reads;

static void read_in_handler(int signal_number)
{
    char byte;
    (void)signal_number;
    // NOLINTNEXTLINE(bugprone-signal-handler): it is a plain system call
    if (handler_reads < 200 && pread(handler_fd, &byte, 1, 500000 + handler_reads) == 1)
        handler_reads++;
}

static void reads_inside_signal_handlers(void)
{
    char buffer[4];
    handler_fd = open_data(O_RDONLY);
    signal(SIGALRM, read_in_handler);
    ualarm(500, 500);
    for (long i = 0; i < 200000; i++)
        MUST(pread(handler_fd, buffer, 4, i) == 4);
    while (handler_reads < 200)
        pause();
    ualarm(0, 0);
    for (long i = 0; i < 200000; i++)
        expect("read", i, 4);
    for (long i = 0; i < 200; i++)
        expect("read", 500000 + i, 1);
}

CASES(CASE(child_pread), CASE(child_stdin), CASE(four_threads), CASE(fork_shares_an_offset),
      CASE(vfork_redirects_and_execs), CASE(spawn_with_empty_environment), CASE(read_then_exec),
      CASE(exit_status_kept), CASE(killed_without_warning), CASE(reads_inside_signal_handlers))
