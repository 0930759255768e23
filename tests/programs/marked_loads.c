/*
 * marked_loads FILE: one thread loads the Nth hundred bytes of the file once it knows that the
 * other has started the phase named N. While it waits it loads from the second page.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PHASES = 20,
    PAGE = TEST_PAGE_SIZE,
    LOADS_IN_EACH = 100,
};

static const volatile char *map;
static volatile int started = -1, finished = -1;

/* Each load continues the run of the one before, and it waits without leaving its translation. */
static void *load(void *unused)
{
    for (int next = 0; next < PHASES * LOADS_IN_EACH; next++) {
        while (started < next / LOADS_IN_EACH) {
            finished = next / LOADS_IN_EACH - 1;
            (void)map[PAGE];
        }
        (void)map[next];
    }
    finished = PHASES - 1;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    map = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, open(argv[argc - 1], O_RDONLY), 0);
    if (map == MAP_FAILED || pthread_create(&thread, NULL, load, NULL) != 0)
        return 1;
    for (int phase = 0; phase < PHASES; phase++) {
        char marker[64];
        snprintf(marker, sizeof marker, "/dev/null/readscope/%d", phase);
        (void)!access(marker, F_OK);
        started = phase;
        while (finished < phase)
            usleep(50);
    }
    return pthread_join(thread, NULL);
}
