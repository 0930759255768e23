/*
 * A process to attach to. It maps FILE, keeps threads blocked and, with "busy", loading, and obeys
 * lines of "read OFFSET", "load OFFSET" and "fork OFFSET", printing the word that each found.
 */
#include "tests/cases/case.h"

#include <sys/epoll.h>
#include <time.h>

enum {
    STORED_AT = 800,
    STORED = 0x1234
};

static char *map;
static volatile long failed_waits;

static void *wait_in_epoll(void *unused)
{
    int queue = epoll_create1(0);
    for (struct epoll_event event;; failed_waits++)
        epoll_wait(queue, &event, 1, -1);
    return unused;
}

static void *wait_on_mapped_word(void *shared)
{
    const struct timespec an_hour = {.tv_sec = 3600};
    uint32_t word = *(volatile uint32_t *)shared;
    for (;; failed_waits++)
        syscall(SYS_futex, shared, 0, word, &an_hour);
    return NULL;
}

static void *load_for_ever(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;) {
        MUST(load8(map + STORED_AT) == STORED);
        pthread_sigmask(SIG_BLOCK, NULL, &all);
        MUST(sigismember(&all, SIGSEGV));
    }
    return unused;
}

static void obey(const char *line, int fd)
{
    long offset = strtol(line + strlen("read "), NULL, 10);
    uint64_t word = 0;
    pid_t child = line[0] == 'f' ? fork() : -1;
    if (child > 0) {
        wait_for(child);
        return;
    }
    if (line[0] == 'r')
        MUST(pread(fd, &word, sizeof word, offset) == sizeof word);
    else
        word = load8(map + offset);
    dprintf(1, "%lx\n", word);
    if (child == 0)
        _exit(0);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    struct sigaction action;
    self_path = argv[0];
    data_path = argv[1];
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)(map + STORED_AT) = STORED;
    signal(SIGSEGV, _exit);
    pthread_create(&thread, NULL, wait_in_epoll, NULL);
    pthread_create(&thread, NULL, wait_on_mapped_word, map_data(PROT_READ, MAP_SHARED));
    if (argc > 2)
        pthread_create(&thread, NULL, load_for_ever, NULL);

    int fd = open_data(O_RDONLY);
    dprintf(1, "ready\n");
    for (char line[64]; fgets(line, sizeof line, stdin);)
        obey(line, fd);
    MUST(failed_waits == 0);
    MUST(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler == _exit);
    return 0;
}
