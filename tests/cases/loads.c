/* Loads from a mapped file, by loops and by libc. */
#include "case.h"

static char copy[200000];

static void across_a_page_boundary(void)
{
    show(load8(map_data(PROT_READ, MAP_SHARED) + PAGE - 3));
    expect("load", PAGE - 3, 8);
    expect_loads(1);
}

static void hot_loop(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = 0;
    for (long i = 0; i < 20000; i++)
        sum = sum * 31 + load8(map + 8 * i);
    show(sum);
    expect("load", 0, 160000);
    expect_loads(20000);
}

static void strided_backwards(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = 0;
    for (long i = 4999; i >= 0; i--)
        sum += load8(map + 200 * i);
    show(sum);
    for (long i = 0; i < 5000; i++)
        expect("load", 200 * i, 8);
    expect_loads(5000);
}

static void same_bytes_again(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = 0;
    for (long i = 0; i < 3000; i++)
        sum += load8(map + 64);
    show(sum);
    expect("load", 64, 8);
    expect_loads(3000);
}

static void libc_memcpy(void)
{
    void *(*volatile copy_bytes)(void *, const void *, size_t) = memcpy;
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    copy_bytes(copy, map + 5, 13);
    copy_bytes(copy + 100, map + 1000, 300);
    copy_bytes(copy + 1000, map + 50001, 100000);
    show(load8(copy) + load8(copy + 200) + load8(copy + 90000));
    expect("load", 5, 13);
    expect("load", 1000, 300);
    expect("load", 50001, 100000);
}

/* The data file holds no zero byte. */
static void libc_vector_search(void)
{
    void *(*volatile find)(const void *, int, size_t) = memchr;
    size_t (*volatile measure)(const char *, size_t) = strnlen;
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    show((uint64_t)find(map + 10001, 0, 5000) + measure(map + 40003, 3000));
    expect("near", 10001, 5000);
    expect("near", 40003, 3000);
}

CASES(CASE(across_a_page_boundary), CASE(hot_loop), CASE(strided_backwards), CASE(same_bytes_again),
      CASE(libc_memcpy), CASE(libc_vector_search))
