/* Touches pages of a mapping, for --loads page. */
#include "preload/readscope.h"
#include "tests/cases/case.h"

static void in_phases(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = 0;
    for (int round = 0; round < 1000; round++)
        sum += load8(map + 3 * PAGE + round) + load8(map + 6 * PAGE - 4);
    readscope_phase("second");
    sum += load8(map + 3 * PAGE) + load8(map + DATA_SIZE - 8);
    readscope_phase("written");
    MUST(write(open(".", O_TMPFILE | O_RDWR, 0600), map + 10 * PAGE + 1, PAGE) == PAGE);
    show(sum + load8(map + 10 * PAGE));
}

static void *touch_all(void *map)
{
    for (long offset = 0; offset < DATA_SIZE; offset += PAGE)
        load8((char *)map + offset);
    return NULL;
}

static void from_threads(void)
{
    char *map = map_data(PROT_READ, MAP_SHARED);
    pthread_t threads[3];
    for (int t = 0; t < 3; t++)
        pthread_create(&threads[t], NULL, touch_all, map);
    for (int t = 0; t < 3; t++)
        pthread_join(threads[t], NULL);
}

/* More separate pages than the kernel allows mappings. */
static void scattered(void)
{
    const long pages = 70000;
    int fd = open_data(O_RDWR);
    MUST(ftruncate(fd, pages * PAGE) == 0);
    char *map = mmap(NULL, pages * PAGE, PROT_READ, MAP_SHARED, fd, 0);
    for (long page = 0; page < pages; page += 2)
        load8(map + page * PAGE);
    load8(map);
}

static void of_a_buffer(void)
{
    char *buffer = aligned_alloc(PAGE, 16 * PAGE);
    int fd = open_data(O_RDONLY);
    for (int round = 0; round < 2; round++) {
        MUST(read(fd, buffer, 16 * PAGE) == 16 * PAGE);
        show(load8(buffer + 2 * PAGE) + load8(buffer + 2 * PAGE + 80));
    }
}

CASES(CASE(in_phases), CASE(from_threads), CASE(scattered), CASE(of_a_buffer))
