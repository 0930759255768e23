/* Prints the nanoseconds of a cached 64-byte pread, made under DEPTH frames by two paths
 * in turn. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCHES = 100,
    BATCH_SIZE = 1000,
    READ_SIZE = 64
};

static int fd;
static off_t file_size;
static unsigned long random_state = 1;
static volatile long sink;

static off_t random_offset(void)
{
    random_state = random_state * 6364136223846793005UL + 1442695040888963407UL;
    return (random_state >> 33) % (file_size - READ_SIZE);
}

static __attribute__((noinline)) void read_one(void)
{
    char bytes[READ_SIZE];
    sink = pread(fd, bytes, sizeof bytes, random_offset());
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The quickest batch is the one that other work disturbed least. */
static __attribute__((noinline)) void measure(int depth)
{
    if (depth > 0) {
        measure(depth - 1);
        sink++;
        return;
    }
    double least = 1e18;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now_ns();
        for (int i = 0; i < BATCH_SIZE; i += 2) {
            read_one();
            read_one();
        }
        double taken = now_ns() - start;
        least = taken < least ? taken : least;
    }
    printf("%.1f\n", least / BATCH_SIZE);
}

int main(int count, char **arguments)
{
    if (count != 3 || (fd = open(arguments[1], O_RDONLY)) < 0)
        return 2;
    file_size = lseek(fd, 0, SEEK_END);
    measure(atoi(arguments[2]));
    return 0;
}
