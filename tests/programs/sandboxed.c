/* Programs that confine themselves with seccomp, and then read and load. */
#include "tests/cases/reading.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)
#define OTHERWISE(result) BPF_STMT(BPF_RET, result)
#define ON(number, result) BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1), OTHERWISE(result)
#define INSTALL(...)                                                                               \
    do {                                                                                           \
        struct sock_filter steps[] = {LOAD_NUMBER, __VA_ARGS__};                                   \
        const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};                    \
        MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);                                         \
        MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);                      \
    } while (0)

static const char *map;
static int data;

static void prepare(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    data = open_data(O_RDONLY);
}

static void work(void)
{
    uint64_t word;
    if (read(data, &word, sizeof word) != sizeof word || word != load8(map) ||
        write(1, "same\n", 5) != 5)
        _exit(EXIT_BROKEN);
}

static void strict(void)
{
    prepare();
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        exit(EXIT_SKIP);
    work();
    syscall(SYS_exit, 0);
}

static void work_in_handler(int number)
{
    (void)number;
    work();
}

static void allows_little(void)
{
    prepare();
    signal(SIGSYS, work_in_handler);
    INSTALL(ON(SYS_read, SECCOMP_RET_ALLOW), ON(SYS_write, SECCOMP_RET_ALLOW),
            ON(SYS_rt_sigreturn, SECCOMP_RET_ALLOW), ON(SYS_exit_group, SECCOMP_RET_ALLOW),
            ON(SYS_getppid, SECCOMP_RET_TRAP), OTHERWISE(SECCOMP_RET_KILL_PROCESS));
    getppid();
}

static void forbids_opening(void)
{
    prepare();
    signal(SIGSYS, work_in_handler);
    INSTALL(ON(SYS_openat, SECCOMP_RET_KILL_PROCESS), ON(SYS_getppid, SECCOMP_RET_TRAP),
            OTHERWISE(SECCOMP_RET_ALLOW));
    getppid();
}

static void forbids_the_counter(void)
{
    prepare();
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
        exit(EXIT_SKIP);
    work();
}

CASES(CASE(forbids_the_counter), CASE(strict), CASE(allows_little), CASE(forbids_opening))
