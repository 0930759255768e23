#include "analyzer/base/compare.h"
#include "analyzer/coverage/coverage.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static int compare_accesses(const void *a, const void *b)
{
    const struct access *first = a, *second = b;
    return first->offset != second->offset   ? COMPARE(first->offset, second->offset)
           : first->length != second->length ? COMPARE(first->length, second->length)
                                             : COMPARE(first->tag, second->tag);
}

Test(accesses, sorting_agrees_with_qsort)
{
    static const size_t COUNTS[] = {0, 1, 24, 25, 1000, 140000};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 4 * G_N_ELEMENTS(COUNTS); round++) {
        size_t count = COUNTS[round / 4];
        g_autofree struct access *items = g_new0(struct access, count + 1);
        for (size_t i = 0; i < count; i++) {
            uint64_t wide = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
            uint64_t offsets[] = {wide, wide % 3, wide >> wide % 64, count - i};
            items[i] = (struct access){offsets[round % 4], wide % 5, wide % 7};
        }
        g_autofree struct access *wanted = g_memdup2(items, (count + 1) * sizeof *items);
        qsort(wanted, count, sizeof *wanted, compare_accesses);
        accesses_sort(items, count);
        cr_assert_eq(memcmp(items, wanted, count * sizeof *items), 0, "round %zu", round);
    }
}

static uint64_t reads_accounted_for;

static void count_read(struct repeat_listener *listener, const struct access *access)
{
    (void)listener;
    reads_accounted_for += access_kind(access) == ACCESS_READ;
}

Test(accesses, repeats_do_not_take_memory)
{
    struct accesses accesses = {.listener = &(struct repeat_listener){count_read}};
    accesses_expect(&accesses, 300000, 1ULL << 40);
    for (uint64_t i = 0; i < 100000; i++) {
        accesses_add_read(&accesses, i % 50 * 10, 5, 0, ACCESS_READ);
        accesses_add_loads(&accesses, 1000 + i * 7 % 500, 2, 0, 1, 0);
        accesses_add_loads(&accesses, 2000, 1, 2, 100, 0);
    }
    cr_assert_lt(accesses.capacity, 10000);
    for (size_t i = 0; i < accesses.count; i++)
        count_read(NULL, &accesses.items[i]);
    cr_assert_eq(reads_accounted_for, 100000);

    struct coverage row = {0};
    coverage_sweep(&accesses, &(struct sweep){.rows = &row});
    cr_assert_eq(row.distinct_reads, 50);
    cr_assert_eq(row.covered.bytes, 50 * 5 + 501 + 100);
    cr_assert_eq(row.covered.ranges, 50 + 1 + 100);
    accesses_clear(&accesses);
}
