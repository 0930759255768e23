/* The tracer's own memory stays out of the program's way. */
#include "reading.h"

#include <sched.h>
#include <sys/resource.h>

/* Enough work to make the tracer allocate: a thread's state, segments, a translation. */
static void *read_and_load(void *unused)
{
    int fd = open_data(O_RDONLY);
    for (long i = 0; i < 600; i++)
        pread_at(fd, i * 64, 8);
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    show(load8(map + 64));
    expect("load", 64, 8);
    munmap(map, DATA_SIZE);
    return unused;
}

static char *map_blank(char *place, size_t size, int flags)
{
    return mmap(place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

/* A program may find a free range by mapping it, and come back for it later. */
static void a_hole_stays_free(void)
{
    const size_t size = 64 << 20;
    char *hole = map_blank(NULL, size, 0);
    MUST(hole != MAP_FAILED && munmap(hole, size) == 0);
    read_and_load(NULL);
    MUST(map_blank(hole, size, MAP_FIXED_NOREPLACE) == hole);
    read_and_load(NULL);
}

static void unmapped_pages_stay_unmapped(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    for (long page = 1; page < 200; page += 8)
        MUST(munmap(map + page * PAGE, 7L * PAGE) == 0);
    read_and_load(NULL);
    for (long page = 1; page < 200; page++)
        MUST((msync(map + page * PAGE, PAGE, MS_ASYNC) == 0) == (page % 8 == 0));
}

/* As real-time programs do, within the limit that ordinary users have. */
static void all_memory_locked(void)
{
    const struct rlimit usual = {8 << 20, 8 << 20};
    if (setrlimit(RLIMIT_MEMLOCK, &usual) != 0)
        exit(EXIT_SKIP);
    int fd = open_data(O_RDONLY);
    MUST(getuid() != 0 || setuid(65534) == 0);
    MUST(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    for (long i = 0; i < 600; i++)
        pread_at(fd, i * 64, 8);
}

static void *fork_and_work(void *unused)
{
    read_and_load(NULL);
    pid_t child = fork();
    if (child == 0) {
        read_and_load(NULL);
        execl("/bin/true", "true", NULL);
    }
    wait_for(child);
    return unused;
}

static void the_smallest_thread_stack(void)
{
    pthread_t thread;
    pthread_attr_t small;
    MUST(pthread_attr_init(&small) == 0 &&
         pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    MUST(pthread_create(&thread, &small, fork_and_work, NULL) == 0);
    MUST(pthread_join(thread, NULL) == 0);
}

static int leave_at_once(void *unused)
{
    return unused != NULL;
}

static void a_child_on_a_stack_of_one_page(void)
{
    char *stack = map_blank(NULL, 2L * PAGE, 0);
    MUST(mprotect(stack, PAGE, PROT_NONE) == 0);
    wait_for(clone(leave_at_once, stack + 2L * PAGE, SIGCHLD, NULL));
}

CASES(CASE(a_child_on_a_stack_of_one_page), CASE(a_hole_stays_free),
      CASE(unmapped_pages_stay_unmapped), CASE(all_memory_locked), CASE(the_smallest_thread_stack))
