/* loop_loads WAY FILE: goes over a mapped file until something interrupts, and says how far it got.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZE = 1 << 20,
    PHASES = 40,
    KILLS = 12,
};

static const volatile uint8_t *map;
static volatile long phase, *progress;

/* Two loads in each round. */
static void walk(void)
{
    for (long rounds = 0;;) {
        for (size_t i = 0; i < SIZE / 2; i++) {
            (void)map[i];
            (void)map[SIZE / 2 + i];
            *progress = ++rounds;
        }
    }
}

static void jump_about(void)
{
    for (long rounds = 0;;) {
        (void)map[rounds * rounds % 4096];
        (void)map[SIZE / 2 + rounds % (SIZE / 2)];
        *progress = ++rounds;
    }
}

/* Prints each child's id, and the rounds that it finished. */
static void kill_in(void (*work)(void))
{
    for (int i = 0; i < KILLS; i++) {
        *progress = 0;
        pid_t child = fork();
        if (!child)
            work();
        while (*progress < 1000 * i + 1)
            usleep(10);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        printf("%d %ld\n", child, *progress);
        fflush(stdout);
    }
}

/* Prints the sum, over its loads, of the phase that it knew to have begun. */
static void *watch_phases(void *unused)
{
    const volatile uint8_t *bytes = map;
    long sum = 0, rounds = 0;
    while (phase < PHASES) {
        for (size_t i = 0; i < SIZE; i++) {
            sum += phase;
            (void)bytes[i];
        }
        *progress = rounds += SIZE;
    }
    printf("%ld %ld\n", rounds, sum);
    return unused;
}

static void mark_phases(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, watch_phases, NULL);
    while (phase < PHASES) {
        char marker[64];
        for (long before = *progress; *progress == before;)
            usleep(50);
        snprintf(marker, sizeof marker, "/dev/null/readscope/%ld", phase + 1);
        (void)!access(marker, F_OK);
        phase++;
    }
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    map = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, open(argv[argc - 1], O_RDONLY), 0);
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 3 || map == MAP_FAILED)
        return 2;
    if (strcmp(argv[1], "phases") == 0)
        mark_phases();
    else
        kill_in(strcmp(argv[1], "killed-walking") == 0 ? walk : jump_about);
    return 0;
}
