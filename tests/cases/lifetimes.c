/* Every way to start a thread or a process, and to end one. */
/* Run with: fast ptrace */
#include "reading.h"
#include <sched.h>
#include <spawn.h>

static void child_read(void)
{
    pread_at(open_data(O_RDONLY), 4242, 42);
}

static void child_environment(void)
{
    for (char **variable = environ; *variable; variable++)
        dprintf(1, "variable %s\n", *variable);
    child_read();
}

static void child_signals(void)
{
    sigset_t mask;
    struct sigaction trap;
    MUST(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigaction(SIGTRAP, NULL, &trap) == 0);
    show(sigismember(&mask, SIGSEGV));
    show(sigismember(&mask, SIGUSR1));
    show(trap.sa_handler == SIG_IGN);
}

static void exec_child(const char *name, char *const *environment)
{
    execle(self_path, self_path, name, data_path, NULL, environment);
    _exit(EXIT_BROKEN);
}

static void through_the_shell(void)
{
    char command[3 * PAGE];
    snprintf(command, sizeof command, "'%s' child_read '%s'", self_path, data_path);
    MUST(system(command) == 0);
    FILE *output = popen(command, "w");
    MUST(output && pclose(output) == 0);
}

static void exec_with_its_own_preload(void)
{
    exec_child("child_environment",
               (char *[]){"A=1", "LD_PRELOAD=libm.so.6 libdl.so.2", "B=2", NULL});
}

static void exec_with_an_empty_preload(void)
{
    exec_child("child_environment", (char *[]){"LD_PRELOAD=", NULL});
}

static void exec_with_no_environment(void)
{
    syscall(SYS_execve, self_path,
            (const char *[]){self_path, "child_environment", data_path, NULL}, NULL);
    _exit(EXIT_BROKEN);
}

static void exec_by_descriptor(void)
{
    char *arguments[] = {(char *)self_path, "child_read", (char *)data_path, NULL};
    fexecve(open(self_path, O_RDONLY | O_CLOEXEC), arguments, environ);
    _exit(EXIT_BROKEN);
}

static void exec_that_fails(void)
{
    int fd = open_data(O_RDONLY);
    show(execl("/no/such/program", "none", NULL) == -1 && errno == ENOENT);
    show(execl("/", "folder", NULL) == -1 && errno == EACCES);
    read_expecting(fd, 0, 10);
}

static void *exec_from_here(void *unused)
{
    exec_child("child_read", environ);
    return unused;
}

static void exec_from_a_second_thread(void)
{
    run_in_thread(exec_from_here, NULL);
}

static void exec_keeps_masks_and_ignored_signals(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGSEGV);
    sigprocmask(SIG_BLOCK, &mask, NULL);
    signal(SIGTRAP, SIG_IGN);
    exec_child("child_signals", environ);
}

static void daemon_outlives_its_parent(void)
{
    int ends[2];
    char byte;
    MUST(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        MUST(daemon(0, 1) == 0);
        child_read();
        _exit(0);
    }
    close(ends[1]);
    wait_for(child);
    MUST(read(ends[0], &byte, 1) == 0);
}

static void *read_once(void *number)
{
    char byte;
    int fd = open_data(O_RDONLY);
    MUST(pread(fd, &byte, 1, (long)number) == 1 && close(fd) == 0);
    return NULL;
}

static void thousands_of_short_threads(void)
{
    for (long i = 0; i < 2000; i++) {
        run_in_thread(read_once, (void *)i);
        expect("read", i, 1);
    }
}

static volatile int busy = 1;

static void *open_and_close(void *unused)
{
    char byte;
    while (busy) {
        int fd = open(self_path, O_RDONLY);
        MUST(read(fd, &byte, 1) == 1 && close(fd) == 0);
    }
    return unused;
}

static void fork_while_threads_are_at_work(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, open_and_close, NULL);
    for (int i = 0; i < 20; i++)
        run_in_child(child_read);
    busy = 0;
    pthread_join(thread, NULL);
}

static int read_in_clone(void *fd)
{
    char buffer[5];
    for (long i = 0; i < 3000; i++)
        if (syscall(SYS_pread64, (long)fd, buffer, sizeof buffer, i) != sizeof buffer)
            return 1;
    return 0;
}

static void clone_with_flags(int flags)
{
    static _Alignas(16) char stack[64 << 10];
    int fd = open_data(O_RDONLY);
    pid_t child = clone(read_in_clone, stack + sizeof stack, flags | SIGCHLD, (void *)(long)fd);
    MUST(child > 0 && read_in_clone((void *)(long)fd) == 0);
    wait_for(child);
    for (long i = 0; i < 2 * 3000; i++)
        expect("read", i / 2, 5);
}

static void clone_shares_memory(void)
{
    clone_with_flags(CLONE_VM);
}

static void clone_shares_descriptors(void)
{
    clone_with_flags(CLONE_FILES);
}

static void fork_through_syscall(void)
{
#ifdef SYS_fork
    pid_t child = syscall(SYS_fork);
#else
    pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
#endif
    child_read();
    if (child == 0)
        _exit(0);
    wait_for(child);
}

static void aborts(void)
{
    child_read();
    abort();
}

static void root_gives_up_its_rights(void)
{
    int fd = open_data(O_RDONLY);
    if (getuid() != 0)
        _exit(EXIT_SKIP);
    MUST(chroot(".") == 0 && setuid(65534) == 0);
    for (long i = 0; i < 5000; i++)
        pread_at(fd, i * 100, 1);
}

static void exec_with_the_environment_from_proc(void)
{
    static char text[1 << 17], *variables[1 << 12];
    long size = read(open("/proc/self/environ", O_RDONLY), text, sizeof text - 1);
    for (long at = 0, count = 0; at < size; at += (long)strlen(text + at) + 1)
        variables[count++] = text + at;
    execle(self_path, self_path, "child_read", data_path, NULL, variables);
}

static void clone_clears_handlers(void)
{
    const uint64_t arguments[8] = {1ULL << 32, [4] = SIGCHLD}; /* CLONE_CLEAR_SIGHAND */
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    signal(SIGSEGV, _exit);
    long child = syscall(SYS_clone3, arguments, sizeof arguments);
    if (child == 0)
        _exit(load8(map) == load8(map + 8) || signal(SIGSEGV, SIG_DFL) != SIG_DFL);
    if (child < 0)
        exit(EXIT_SKIP);
    wait_for((pid_t)child);
    expect("load", 0, 16);
}

CASES(CASE(exec_with_the_environment_from_proc), CASE(clone_clears_handlers), CASE(child_read),
      CASE(child_environment), CASE(child_signals), CASE(through_the_shell),
      CASE(exec_with_its_own_preload), CASE(exec_with_an_empty_preload),
      CASE(exec_with_no_environment), CASE(exec_by_descriptor), CASE(exec_that_fails),
      CASE(exec_from_a_second_thread), CASE(exec_keeps_masks_and_ignored_signals),
      CASE(daemon_outlives_its_parent), CASE(thousands_of_short_threads),
      CASE(fork_while_threads_are_at_work), CASE(clone_shares_memory),
      CASE(clone_shares_descriptors), CASE(fork_through_syscall), CASE(aborts),
      CASE(root_gives_up_its_rights))
