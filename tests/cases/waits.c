/* Waits that a tracer could break by waking the thread. */
#include "case.h"
#include <sys/epoll.h>

static int pipe_ends[2];

static int queue_for_pipe(void)
{
    int queue = epoll_create1(0);
    MUST(pipe(pipe_ends) == 0);
    MUST(epoll_ctl(queue, EPOLL_CTL_ADD, pipe_ends[0], &(struct epoll_event){.events = EPOLLIN}) ==
         0);
    return queue;
}

static void epoll_ignores_an_ignored_signal(void)
{
    struct epoll_event event;
    int queue = queue_for_pipe();
    pid_t parent = getpid();
    if (fork() == 0) {
        usleep(20000);
        kill(parent, SIGWINCH);
        usleep(20000);
        _exit(write(pipe_ends[1], "", 1) != 1);
    }
    show(epoll_wait(queue, &event, 1, 60000));
}

static void *wait_and_write(void *queue)
{
    struct epoll_event event;
    char *map;
    show(epoll_wait((int)(long)queue, &event, 1, -1));
    MUST(read(pipe_ends[0], &map, sizeof map) == sizeof map);
    show(write(pipe_ends[1], map + 100, 50));
    return NULL;
}

static void another_thread_makes_the_first_mapping(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_and_write, (void *)(long)queue_for_pipe());
    usleep(20000);
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(write(pipe_ends[1], &map, sizeof map) == sizeof map);
    pthread_join(thread, NULL);
    expect("load", 100, 50);
}

static void stopped_and_continued_while_loading(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        uint64_t sum = 0;
        for (long i = 0; i < 2000; i++)
            sum += load8(map + 8 * i);
        show(sum);
        _exit(0);
    }
    while (kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child &&
           WIFSTOPPED(status)) {
        kill(child, SIGCONT);
        usleep(2000);
    }
    show(status);
    expect("load", 0, 16000);
    expect_loads(2000);
}

CASES(CASE(epoll_ignores_an_ignored_signal), CASE(another_thread_makes_the_first_mapping),
      CASE(stopped_and_continued_while_loading))
