/*
 * Loads from one file until `--loads auto` has had enough, and then uses it beside another that is
 * still exact. Usage: costly_loads HOT COLD
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s\n", #condition), exit(1)))

static const size_t PAGE = 4096, SIZE = 1 << 20;

static volatile uint8_t *hot, *cold;
static uint8_t expected[1 << 20];
static volatile bool is_over;

static void *map(const char *path)
{
    void *bytes = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, open(path, O_RDONLY), 0);
    CHECK(bytes != MAP_FAILED);
    return bytes;
}

static bool first_page_is_open(void)
{
    char line[512], start[32];
    bool is_open = false;
    snprintf(start, sizeof start, "%lx-", (unsigned long)hot);
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        is_open |= strncmp(line, start, strlen(start)) == 0 && strstr(line, " rw-p ");
    fclose(maps);
    return is_open;
}

static void *load_on(void *unused)
{
    for (size_t i = 0; !is_over; i = (i + 77) % (8 * PAGE))
        CHECK(hot[i] == expected[i]);
    return unused;
}

static void wear_out(void)
{
    pthread_t other;
    pthread_create(&other, NULL, load_on, NULL);
    while (!first_page_is_open())
        for (size_t i = 0; i < 2000; i++)
            CHECK(hot[i] == expected[i] && getppid());
    is_over = true;
    pthread_join(other, NULL);
}

static void pass_to_kernel(void)
{
    int ends[2];
    uint8_t copy[20];
    struct iovec parts[] = {{(void *)(hot + 30 * PAGE), 10}, {(void *)(cold + 500), 10}};
    CHECK(pipe(ends) == 0 && writev(ends[1], parts, 2) == 20 && read(ends[0], copy, 20) == 20);
    CHECK(memcmp(copy, expected + 30 * PAGE, 10) == 0);
    CHECK(memcmp(copy + 10, expected + 500, 10) == 0);
    CHECK(write(ends[1], "ab", 2) == 2 && read(ends[0], (void *)(hot + 40 * PAGE), 2) == 2);
}

/* One instruction that meets both kinds of guard. */
static void copy_across(void)
{
    volatile uint8_t *to = hot + 50 * PAGE - 100, *from = cold + 1000;
    size_t size = 2 * PAGE;
#ifdef __x86_64__
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
    while (size--)
        *to++ = *from++;
#endif
    CHECK(hot[51 * PAGE] == expected[1100 + PAGE]);
}

int main(int count, char **words)
{
    CHECK(count == 3 && read(open(words[1], O_RDONLY), expected, SIZE) == (ssize_t)SIZE);
    hot = map(words[1]);
    cold = map(words[2]);
    hot[20 * PAGE] = 'x';
    wear_out();

    CHECK(access("/dev/null/readscope/after", F_OK) != 0);
    for (int round = 0; round < 3; round++)
        CHECK(hot[5] == expected[5] && hot[20 * PAGE] == 'x' && cold[7] == expected[7]);
    CHECK(access("/dev/null/readscope/calls", F_OK) != 0);
    pass_to_kernel();
    CHECK(hot[40 * PAGE] == 'a');
    CHECK(access("/dev/null/readscope/across", F_OK) != 0);
    copy_across();
    CHECK(access("/dev/null/readscope/child", F_OK) != 0);
    CHECK(hot[0] == expected[0]);
    int status;
    if (fork() == 0)
        _exit(hot[0] != expected[0]);
    CHECK(wait(&status) > 0 && status == 0);
    return 0;
}
