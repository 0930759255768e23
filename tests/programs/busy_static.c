/*
 * busy_static WORK FILE COUNT: reads or loads in the way that WORK names, and prints a sum of what
 * it got, and to stderr how often it had to stop or wait.
 */
/* Build with: -static */
#include "tests/cases/case.h"

#include <sys/resource.h>

static int data, sink;
static const char *map;

static uint64_t by_pread(long offset)
{
    uint64_t word;
    MUST(pread(data, &word, sizeof word, offset) == sizeof word);
    return word;
}

static uint64_t by_seeking(long offset)
{
    uint64_t word;
    MUST(lseek(data, offset, SEEK_SET) == offset && read(data, &word, sizeof word) == sizeof word);
    return word;
}

static uint64_t by_copying(long offset)
{
    uint64_t word;
    MUST(read(data, &word, sizeof word) == sizeof word && write(sink, &word, sizeof word) > 0);
    return word + offset;
}

static uint64_t by_loading(long offset)
{
    map = map ?: map_data(PROT_READ, MAP_SHARED);
    return load8(map + offset);
}

static uint64_t by_printing(long offset)
{
    uint64_t word = by_loading(offset);
    MUST(write(sink, &word, sizeof word) == sizeof word);
    return word;
}

static uint64_t by_libc(long offset)
{
    uint64_t word = by_loading(offset);
    return word + (offset % 3 ? strnlen(map + offset, 5) : !memchr(map + offset, 'x', 9));
}

static uint64_t by_both(long offset)
{
    if (offset % 1000 == 0)
        MUST(access(offset % 3 ? "/dev/null/readscope/one" : "/dev/null/readscope/other", F_OK) !=
             0);
    return by_loading(offset) + by_pread(offset + 1);
}

int main(int argc, char **argv)
{
    static const struct work {
        const char *name;
        uint64_t (*get)(long offset);
    } WORKS[] = {{"pread", by_pread},   {"seek", by_seeking}, {"copy", by_copying},
                 {"load", by_loading},  {"libc", by_libc},    {"both", by_both},
                 {"print", by_printing}};
    const struct work *work = WORKS;
    MUST(argc == 4);
    while (strcmp(work->name, argv[1]) != 0)
        work++;
    self_path = argv[0];
    data_path = argv[2];
    data = open_data(O_RDONLY);
    sink = open("/dev/null", O_WRONLY);
    uint64_t sum = 0;
    for (long turn = 0, count = strtol(argv[3], NULL, 10); turn < count; turn++)
        sum += work->get(turn * 977 % (DATA_SIZE - PAGE));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    show(sum);
    dprintf(2, "%ld\n", usage.ru_nvcsw);
    return 0;
}
