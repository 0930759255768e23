/*
 * load_workloads NAME FILE AMOUNT: loads from a mapped file in one way, and prints the processor
 * time that it took in nanoseconds, its result, and the elapsed time.
 */
/* Build with: -lsqlite3 -lz */
#include <err.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <zlib.h>

enum {
    ROUNDS_BETWEEN_ISOLATED_LOADS = 10000
};

struct input {
    const char *path;
    const uint64_t *words;
    size_t size;
    uint64_t amount;
};

static uint64_t next_random(uint64_t state)
{
    return state * 6364136223846793005 + 1442695040888963407;
}

__attribute__((noinline)) static uint64_t word_at(const volatile uint64_t *words, size_t index)
{
    return words[index];
}

static uint64_t compute(uint64_t value, uint64_t rounds)
{
    for (uint64_t round = 0; round < rounds; round++) {
        value = next_random(value);
        __asm__("" : "+r"(value));
    }
    return value;
}

/* AMOUNT words, over and over. */
static uint64_t sequential(const struct input *input)
{
    const volatile uint64_t *words = input->words;
    uint64_t sum = 0;
    for (uint64_t left = input->amount, count; left; left -= count) {
        count = left < input->size / 8 ? left : input->size / 8;
        for (uint64_t i = 0; i < count; i++)
            sum += words[i];
    }
    return sum;
}

static uint64_t at_random(const struct input *input)
{
    uint64_t sum = 0, state = 1, count = input->size / 8;
    for (uint64_t i = 0; i < input->amount; i++) {
        state = next_random(state);
        sum += word_at(input->words, (state >> 32) * count >> 32);
    }
    return sum;
}

static uint64_t isolated(const struct input *input)
{
    uint64_t value = 0;
    for (uint64_t i = 0; i < input->amount; i++)
        value = compute(value + word_at(input->words, i % 512), ROUNDS_BETWEEN_ISOLATED_LOADS);
    return value;
}

/* A burst of loads, and then AMOUNT rounds without any. */
static uint64_t afterwards(const struct input *input)
{
    struct input burst = *input;
    burst.amount = 10000;
    return compute(sequential(&burst), input->amount);
}

/* AMOUNT bytes, searched for line ends. */
static uint64_t lines(const struct input *input)
{
    const char *at = (const char *)input->words, *end = at + input->amount;
    uint64_t count = 0;
    for (; (at = memchr(at, '\n', end - at)); at++)
        count++;
    return count;
}

/* AMOUNT words, summed by code that is not from a file, as a JIT compiler's is. */
static uint64_t generated(const struct input *input)
{
    /* xor eax, eax; 1: add rax, [rdi + rsi * 8 - 8]; dec rsi; jnz 1b; ret */
    static const uint8_t SUM[] = {0x31, 0xc0, 0x48, 0x03, 0x44, 0xf7, 0xf8,
                                  0x48, 0xff, 0xce, 0x75, 0xf6, 0xc3};
    void *code = mmap(NULL, sizeof SUM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED ||
        mprotect(memcpy(code, SUM, sizeof SUM), sizeof SUM, PROT_READ | PROT_EXEC) != 0)
        err(1, "generated code");
    return ((uint64_t(*)(const uint64_t *, uint64_t))code)(input->words, input->amount);
}

/* AMOUNT rows of the table t(number, name). */
static uint64_t sqlite(const struct input *input)
{
    sqlite3 *database;
    sqlite3_stmt *scan;
    if (sqlite3_open_v2(input->path, &database, SQLITE_OPEN_READONLY, NULL) ||
        sqlite3_exec(database, "PRAGMA mmap_size = 1000000000", NULL, NULL, NULL) ||
        sqlite3_prepare_v2(database,
                           "SELECT sum(number), sum(length(name)) FROM t WHERE rowid <= ?", -1,
                           &scan, NULL) ||
        sqlite3_bind_int64(scan, 1, input->amount) || sqlite3_step(scan) != SQLITE_ROW)
        errx(1, "%s: %s", input->path, sqlite3_errmsg(database));
    uint64_t sum = sqlite3_column_int64(scan, 0);
    sqlite3_finalize(scan);
    sqlite3_close(database);
    return sum;
}

/* The first AMOUNT bytes of a zlib stream. */
static uint64_t zlib(const struct input *input)
{
    static uint8_t output[1 << 16];
    z_stream stream = {.next_in = (Bytef *)input->words, .avail_in = input->amount};
    int status = inflateInit(&stream);
    while (status == Z_OK && stream.avail_in) {
        stream.next_out = output;
        stream.avail_out = sizeof output;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    if (status != Z_OK && status != Z_STREAM_END)
        errx(1, "%s: not a zlib stream", input->path);
    inflateEnd(&stream);
    return stream.total_out;
}

static struct input map_input(const char *path, const char *amount)
{
    struct stat status;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(1, "%s", path);
    void *words = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (words == MAP_FAILED)
        err(1, "%s", path);
    return (struct input){path, words, status.st_size, strtoull(amount, NULL, 10)};
}

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint64_t (*run)(const struct input *);
    } workloads[] = {{"sequential", sequential}, {"random", at_random},   {"isolated", isolated},
                     {"afterwards", afterwards}, {"sqlite", sqlite},      {"zlib", zlib},
                     {"lines", lines},           {"generated", generated}};
    for (size_t i = 0; argc == 4 && i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(argv[1], workloads[i].name) != 0)
            continue;
        struct input input = map_input(argv[2], argv[3]);
        uint64_t began = now_ns(CLOCK_MONOTONIC), start = now_ns(CLOCK_THREAD_CPUTIME_ID);
        uint64_t result = workloads[i].run(&input), used = now_ns(CLOCK_THREAD_CPUTIME_ID) - start;
        printf("%lu %lx %lu\n", used, result, now_ns(CLOCK_MONOTONIC) - began);
        return 0;
    }
    errx(2, "usage: load_workloads NAME FILE AMOUNT");
}
