/*
 * Forbids one system call on pain of death, and then does a little of everything.
 * Arguments: WHO NUMBER FILE. WHO is self, threads (for all, from another) or vfork (in a child
 * that then runs this program again).
 */
#include "tests/cases/case.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/prctl.h>

static long forbidden;
static volatile bool is_installed;

static void forbid(unsigned flags)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, forbidden, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){4, steps}) == 0);
}

static const char *map;
static int data, unnamed;

static void *touch(void *unused)
{
    uint64_t word;
    // NOLINTNEXTLINE(bugprone-signal-handler): the check does not know that pread is safe
    MUST(pread(data, &word, sizeof word, 8) == sizeof word && word == load8(map + 8));
    return unused;
}

static void touch_in_handler(int number)
{
    (void)number;
    touch(NULL);
}

static void *forbid_for_all(void *unused)
{
    usleep(2000);
    forbid(SECCOMP_FILTER_FLAG_TSYNC);
    is_installed = true;
    return unused;
}

static void work(void)
{
    static char buffer[16 * PAGE];
    pthread_t thread;
    for (int i = 0; i < 2000; i++) /* enough that the trace must grow */
        touch(NULL);
    MUST(read(data, buffer, sizeof buffer) > 0 && buffer[PAGE] == map[PAGE]);
    MUST(read(unnamed, buffer, 1) == 0 && write(unnamed, map, 10) == 10);
    MUST(load8(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, data, 0)) == load8(map));
    MUST(pthread_create(&thread, NULL, touch, NULL) == 0);
    while (pthread_tryjoin_np(thread, NULL) != 0) /* to wait would need futex, but only at times */
        continue;
    raise(SIGUSR1);
    pid_t child = fork();
    if (child == 0)
        _exit(touch(NULL) != NULL);
    wait_for(child);
}

int main(int argc, char **argv)
{
    MUST(argc == 4);
    forbidden = strtol(argv[2], NULL, 10);
    self_path = argv[0];
    data_path = argv[3];
    data = open_data(O_RDONLY);
    unnamed = open(".", O_TMPFILE | O_RDWR, 0600);
    map = map_data(PROT_READ, MAP_PRIVATE);
    signal(SIGUSR1, touch_in_handler);
    char *const again[] = {argv[0], "again", argv[2], argv[3], NULL};
    pthread_t thread;
    if (strcmp(argv[1], "vfork") == 0) {
        // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
        pid_t child = vfork();
        if (child == 0) {
            forbid(0);
            _exit(execv(self_path, again));
        }
        // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
        wait_for(child);
        return touch(NULL) != NULL;
    }
    if (strcmp(argv[1], "threads") == 0) {
        MUST(pthread_create(&thread, NULL, forbid_for_all, NULL) == 0);
        int other = open_data(O_RDONLY);
        for (char byte; !is_installed; touch(NULL))
            MUST(read(other, &byte, 1) >= 0);
    } else if (strcmp(argv[1], "self") == 0) {
        forbid(0);
    }
    work();
    return strcmp(argv[1], "again") == 0 ? 0 : execv(self_path, again);
}
