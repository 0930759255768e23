#include "analyzer/scan/sorter.h"
#include "common/arrays.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    PATTERNS = 5,
    SEVERAL_RUNS = 300000,
};

static int compare_keys(const void *a, const void *b)
{
    const struct sort_key *first = a, *second = b;
    return first->major != second->major ? COMPARE(first->major, second->major)
                                         : COMPARE(first->minor, second->minor);
}

static GArray *random_keys(size_t count, unsigned pattern)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(pattern);
    GArray *keys = g_array_sized_new(FALSE, FALSE, sizeof(struct sort_key), count + 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t wide = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        const struct sort_key choices[PATTERNS] = {
            {wide, ~wide},
            {wide % 3, wide % 1000},
            {wide >> wide % 64, wide << wide % 61},
            {count - i, 7},
            {UINT64_MAX, UINT64_MAX - wide % 2},
        };
        g_array_append_val(keys, choices[pattern]);
    }
    return keys;
}

static void append_new_keys(GArray *all, const struct sort_key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!all->len || compare_keys(&g_array_index(all, struct sort_key, all->len - 1), &keys[i]))
            g_array_append_val(all, keys[i]);
}

static bool collect(void *all, const struct sort_key *keys, size_t count)
{
    append_new_keys(all, keys, count);
    return true;
}

/* Returns the distinct keys in the order in which the sorter gave them; or NULL. */
static GArray *through_sorter(const GArray *keys, GError **error)
{
    struct sorter *sorter = sorter_new();
    struct sorter_inlet inlets[2] = {{.sorter = sorter}, {.sorter = sorter}};
    for (unsigned i = 0; i < keys->len; i++)
        sorter_inlet_add(&inlets[i % 3 == 0], g_array_index(keys, struct sort_key, i));
    sorter_inlet_close(&inlets[0]);
    sorter_inlet_close(&inlets[1]);
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(struct sort_key));
    bool was_sorted = sorter_drain(sorter, collect, sorted, error);
    sorter_free(sorter);
    return was_sorted ? g_steal_pointer(&sorted) : NULL;
}

static void assert_sorts(size_t count, unsigned pattern)
{
    g_autoptr(GArray) keys = random_keys(count, pattern);
    g_autoptr(GArray) sorted = through_sorter(keys, NULL);
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(struct sort_key));
    g_array_sort(keys, compare_keys);
    append_new_keys(wanted, (void *)keys->data, keys->len);
    cr_assert(sorted && sorted->len == wanted->len, "%zu keys of pattern %u", count, pattern);
    cr_assert(!count ||
                  memcmp(sorted->data, wanted->data, wanted->len * sizeof(struct sort_key)) == 0,
              "%zu keys of pattern %u", count, pattern);
}

Test(sorter, agrees_with_a_plain_sort)
{
    static const size_t COUNTS[] = {0, 1, 2, 48, 50, 1000, SEVERAL_RUNS};
    g_setenv("READSCOPE_THREADS", "3", TRUE);
    for (size_t i = 0; i < PATTERNS * G_N_ELEMENTS(COUNTS); i++)
        assert_sorts(COUNTS[i / PATTERNS], i % PATTERNS);
}

Test(sorter, agrees_when_some_runs_or_all_are_spilled)
{
    for (unsigned i = 0; i < 2 * PATTERNS; i++) {
        g_setenv("READSCOPE_MEMORY", i < PATTERNS ? "0" : "1M", TRUE);
        assert_sorts(SEVERAL_RUNS, i % PATTERNS);
        assert_sorts(2, i % PATTERNS);
    }
}

Test(sorter, a_temporary_file_that_cannot_grow_is_an_error)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) keys = random_keys(SEVERAL_RUNS, 0);
    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 << 20, 2 << 20}), 0);
    g_autoptr(GArray) held = through_sorter(keys, NULL);
    cr_assert_not_null(held);

    g_setenv("READSCOPE_MEMORY", "0", TRUE);
    cr_assert_null(through_sorter(keys, &error));
    cr_assert(strstr(error->message, g_get_tmp_dir()) && strstr(error->message, "TMPDIR"));
}
