/* Each case is a tiny program that reads the data file one way and prints what it read.
 *
 *   read OFFSET LENGTH   one read call, with the bytes it returned
 *   load OFFSET LENGTH   bytes that loads touched; together, exactly these
 *   near OFFSET LENGTH   the same, for vector routines that may over-read by up to 512 bytes
 *   loads COUNT          the number of load instructions
 *   missing WORD         the report is incomplete, and its one warning has this word
 *
 * A file is run under the shim in both exact load modes and under ptrace, unless a comment line
 * "Run with: NAME..." picks among fast, step, ptrace and auto; see tests/e2e/test_cases.py.
 *
 * A subfolder has the cases of one processor.
 *
 * Any other line only has to be the same with and without tracing.
 */
#ifndef CASE_H
#define CASE_H
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef TEST_PAGE_SIZE
#define TEST_PAGE_SIZE 4096
#endif

enum {
    PAGE = TEST_PAGE_SIZE,
    DATA_SIZE = 256 * PAGE + 123,
    EXIT_SKIP = 77,
    EXIT_BROKEN = 99
};

static const char *data_path;
static const char *self_path;

#define MUST(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            dprintf(2, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno);           \
            _exit(EXIT_BROKEN);                                                                    \
        }                                                                                          \
    } while (0)

static inline void expect(const char *kind, long offset, long length)
{
    dprintf(1, "%s %ld %ld\n", kind, offset, length);
}

static inline void expect_loads(long count)
{
    dprintf(1, "loads %ld\n", count);
}
static inline void show(uint64_t value)
{
    dprintf(1, "value %lx\n", value);
}

static inline int open_data(int flags)
{
    int fd = open(data_path, flags);
    MUST(fd >= 0);
    return fd;
}

static inline char *map_data(int protection, int flags)
{
    int fd = open_data(protection & PROT_WRITE ? O_RDWR : O_RDONLY);
    char *map = (char *)mmap(NULL, DATA_SIZE, protection, flags, fd, 0);
    MUST(map != MAP_FAILED);
    close(fd);
    return map;
}

static inline uint64_t load8(const char *address)
{
    // NOLINTNEXTLINE(clang-analyzer-core.*): cases load from null and from unset memory on purpose
    return *(const volatile uint64_t *)address;
}

static inline void wait_for(pid_t child)
{
    int status;
    MUST(waitpid(child, &status, 0) == child && status == 0);
}

struct test_case {
    const char *name;
    void (*run)(void);
};
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

/* With no arguments, lists the cases; a name that starts with "child_" is a helper, not a case. */
#define CASES(...)                                                                                 \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct test_case cases[] = {__VA_ARGS__};                                            \
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {                                \
            if (argc == 1 && strncmp(cases[i].name, "child_", 6) != 0)                             \
                puts(cases[i].name);                                                               \
            if (argc == 3 && strcmp(argv[1], cases[i].name) == 0) {                                \
                self_path = argv[0];                                                               \
                data_path = argv[2];                                                               \
                cases[i].run();                                                                    \
                return 0;                                                                          \
            }                                                                                      \
        }                                                                                          \
        return argc == 1 ? 0 : EXIT_BROKEN;                                                        \
    }
#endif
