/* Reads and loads from known lines, which the tests find by their "site:" comments. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static int fd;
static volatile long sink;
static char buffer[4096];
static volatile size_t copy_size = 64; /* unknown to the compiler, which must call memcpy */

static FRAME void read_header(void)
{
    volatile char room[70000]; /* on AArch64 the return address lies below it */
    room[0] = 0;
    sink += room[0];
    sink += pread(fd, buffer, 11, 0); /* site: header */
}

static FRAME void read_buffered(const char *path)
{
    FILE *file = fopen(path, "r");
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    char bytes[10];
    sink += fread(bytes, 1, sizeof bytes, file); /* site: buffered */
    fclose(file);
}

static inline __attribute__((always_inline)) void read_record(void)
{
    sink += pread(fd, buffer, 13, 100); /* site: inlined */
}

static FRAME void read_records(void)
{
    for (int i = 0; i < 3; i++)
        read_record(); /* site: inlining */
}

static FRAME void sum_words(const volatile long *words)
{
    for (int i = 0; i < 100; i++)
        sink += words[i]; /* site: load */
}

static FRAME void copy_even(const char *from)
{
    memcpy(buffer, from, copy_size); /* site: even */
    sink++;
}

static FRAME void copy_odd(const char *from)
{
    memcpy(buffer, from, copy_size); /* site: odd */
    sink--;
}

static FRAME void recurse(int depth, size_t length)
{
    if (depth)
        recurse(depth - 1, length);
    else
        sink += pread(fd, buffer, length, 0);
    sink++;
}

/* gcc describes a frame that is both realigned and of varying size with a DWARF expression. */
static FRAME void realigned(size_t size)
{
    volatile char aligned[64] __attribute__((aligned(64)));
    volatile char *varying = __builtin_alloca(size);
    aligned[0] = varying[0] = 1;
    recurse(0, 19);
    sink += aligned[0];
}

static FRAME void on_signal(int number)
{
    (void)number;
    recurse(0, 23);
    sink++;
}

static FRAME void interrupt_self(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sink += raise(SIGUSR1);
}

static FRAME void *in_thread(void *unused)
{
    for (int i = 0; i < 50; i++)
        sink += pread(fd, buffer, 29, 0); /* site: thread */
    return unused;
}

static FRAME void run_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, in_thread, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **arguments)
{
    fd = count == 2 ? open(arguments[1], O_RDONLY) : -1;
    const char *map = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, fd, 0);
    if (map == MAP_FAILED)
        return 1;
    read_header();
    read_buffered(arguments[1]);
    read_records();
    sum_words((const long *)map);
    for (int i = 0; i < 40; i += 2) { /* one stride throughout, from two callers in turn */
        copy_even(map + 4096 + 64 * i);
        copy_odd(map + 4096 + 64 * (i + 1));
    }
    recurse(30, 17);
    realigned(count);
    interrupt_self();
    run_threads();
    if (fork() == 0) {
        read_header();
        _exit(0);
    }
    wait(NULL);
    printf("next descriptor: %d\n", dup(0));
    return 0;
}
