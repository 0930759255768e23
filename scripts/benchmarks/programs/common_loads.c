/*
 * common_loads NAME FILE PASSES: maps the file, goes over all of it in one way, and prints the
 * processor time that this took in nanoseconds, and its result.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum {
    COLUMNS = 1024,
    PIECE = 1 << 20,
};

typedef float floats __attribute__((vector_size(32)));

static float vector[COLUMNS] __attribute__((aligned(sizeof(floats))));
static char buffer[PIECE] __attribute__((aligned(64)));

static double lines(const char *bytes, size_t size)
{
    size_t count = 0;
    for (const char *at = bytes; (at = memchr(at, '\n', bytes + size - at)); at++)
        count++;
    return count;
}

static double copy(const char *bytes, size_t size)
{
    double sum = 0;
    for (size_t done = 0; done + PIECE <= size; done += PIECE) {
        memcpy(buffer, bytes + done, PIECE);
        __asm__ volatile("" : : "r"(buffer) : "memory");
        sum += buffer[0];
    }
    return sum;
}

static double product(const char *bytes, size_t size)
{
    double sum = 0;
    for (const float *row = (const float *)bytes; (const char *)(row + COLUMNS) <= bytes + size;
         row += COLUMNS) {
        float dot = 0;
        for (int column = 0; column < COLUMNS; column++)
            dot += row[column] * vector[column];
        sum += dot;
    }
    return sum;
}

#ifdef __x86_64__
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

/* Four rows at a time, as a BLAS does it. */
WIDE static double vector_product(const char *bytes, size_t size)
{
    const size_t width = COLUMNS * sizeof(float) / sizeof(floats);
    double sum = 0;
    for (const floats *rows = (const floats *)bytes;
         (const char *)(rows + 4 * width) <= bytes + size; rows += 4 * width) {
        floats a = {0}, b = {0}, c = {0}, d = {0};
        for (size_t i = 0; i < width; i++) {
            floats factor = ((const floats *)vector)[i];
            a += rows[i] * factor;
            b += rows[width + i] * factor;
            c += rows[2 * width + i] * factor;
            d += rows[3 * width + i] * factor;
        }
        a += b + c + d;
        sum += a[0] + a[1] + a[2] + a[3] + a[4] + a[5] + a[6] + a[7];
    }
    return sum;
}

/* These two refer to nothing outside themselves, so a copy of their section can run. */
#define MOVABLE __attribute__((section("movable"), noinline, used))
extern const char __start_movable[], __stop_movable[];

MOVABLE static double sum(const char *bytes, size_t size)
{
    int64_t total = 0;
    for (size_t i = 0; i < size / sizeof total; i++)
        total += ((const volatile int64_t *)bytes)[i] >> 32;
    return total;
}

/* Each address depends on what was loaded, so every load is checked. */
MOVABLE static double skip(const char *bytes, size_t size)
{
    int64_t count = 0;
    for (size_t at = 0; at < size; at += 1 + (bytes[at] & 15))
        count++;
    return count;
}

typedef double workload(const char *bytes, size_t size);

static workload *generate(workload *original)
{
    size_t size = __stop_movable - __start_movable, skew = (uintptr_t)__start_movable % 4096;
    char *code = mmap(NULL, skew + size, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        err(1, "generated code");
    code = memcpy(code + skew, __start_movable, size);
    __builtin___clear_cache(code, code + size);
    return (workload *)(code + ((const char *)original - __start_movable));
}

static workload *named(const char *name)
{
    static const char GENERATED[] = "generated-";
    const struct {
        const char *name;
        workload *run;
    } all[] = {{"lines", lines},     {"copy", copy},
               {"product", product}, {"vector-product", vector_product},
               {"sum", sum},         {"skip", skip}};
    size_t prefix = strncmp(name, GENERATED, strlen(GENERATED)) ? 0 : strlen(GENERATED);
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(name + prefix, all[i].name) == 0)
            return prefix ? generate(all[i].run) : all[i].run;
    errx(2, "%s: no such workload", name);
}

static uint64_t processor_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: common_loads NAME FILE PASSES");
    workload *run = named(argv[1]);
    struct stat status;
    int fd = open(argv[2], O_RDONLY);
    const char *bytes = fd < 0 || fstat(fd, &status) != 0
                            ? MAP_FAILED
                            : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        err(1, "%s", argv[2]);
    for (int column = 0; column < COLUMNS; column++)
        vector[column] = column % 7;
    memset(buffer, 1, sizeof buffer);

    double result = 0;
    uint64_t start = processor_ns();
    for (long passes = strtol(argv[3], NULL, 10); passes > 0; passes--)
        result += run(bytes, status.st_size);
    printf("%lu %.17g\n", processor_ns() - start, result);
    return 0;
}
