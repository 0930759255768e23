#include "analyzer/cli/shared_options.h"
#include "analyzer/simulate/lru.h"
#include "analyzer/simulate/simulation.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

static void log_request(void *log, uint64_t offset, uint64_t length)
{
    g_string_append_printf(log, "%s%" PRIu64 "-%" PRIu64, ((GString *)log)->len ? " " : "", offset,
                           offset + length);
}

static struct traffic replay(const char *options, const struct remote_file *file,
                             const GArray *accesses, GString *log)
{
    struct model model;

    cr_assert(model_from_words(&model, options, NULL), "%s", options);

    g_autoptr(Simulation) simulation = simulation_new(&model, 1);
    simulation->listener = log ? log_request : NULL;
    simulation->listener_context = log;
    simulation_add_account(simulation, "main", NULL);
    simulation_open(simulation, file);
    for (guint i = 0; i < accesses->len; i++)
        simulation_read(simulation, &g_array_index(accesses, struct replayed_reads, i));
    simulation_close_all(simulation);
    return simulation_total(simulation, 0);
}

/* Reads and requests are both spelt "START-END START-END", of a file of 1,000 bytes. */
static void expect_requests(const char *options, const char *reads, const char *requests)
{
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct replayed_reads));
    g_autoptr(GString) log = g_string_new(NULL);

    for (char *rest = (char *)reads; *rest;) {
        struct replayed_reads access = {.offset = strtoull(rest, &rest, 10), .count = 1};

        access.length = strtoull(rest + 1, &rest, 10) - access.offset;
        g_array_append_val(accesses, access);
    }
    replay(options, &(struct remote_file){.size = 1000}, accesses, log);
    cr_expect_str_eq(log->str, requests, "%s on %s gave %s", options, reads, log->str);
}

Test(caches, none_and_all)
{
    expect_requests("--cache none", "5-9 5-9 7-7", "5-9 5-9");
    expect_requests("--cache all", "5-9 990-1000", "0-1000");
}

Test(caches, readahead_keeps_only_what_it_last_fetched)
{
    expect_requests("--cache readahead --block 100", "0-10 100-110 105-120 105-106 950-960",
                    "0-110 110-220 105-206 950-1000");
}

Test(caches, first_keeps_one_block)
{
    expect_requests("--cache first --block 100", "100-110 90-120 0-100 90-120",
                    "100-110 0-120 100-120");
}

Test(caches, bytes_misses_at_the_end_of_its_window_and_trims_it)
{
    expect_requests("--cache bytes --block 100", "200-210 300-309 300-310 300-301",
                    "200-310 310-410 300-401");
    expect_requests("--cache bytes --block 100", "500-510 450-520 100-110",
                    "500-610 450-500 100-210");
}

Test(caches, block_ends_differ_between_versions)
{
    expect_requests("--cache blockcache --block 100", "50-200", "0-100 100-200");
    expect_requests("--cache block --block 100 --fsspec 2022.11", "50-200",
                    "0-100 100-200 200-300");
    expect_requests("--cache block --block 100 --max-blocks 1 --fsspec 2022.11", "50-150",
                    "0-100 100-200 0-100 100-200");
    expect_requests("--cache mmap --block 100", "210-220 50-400 950-1000",
                    "200-300 0-200 300-500 900-1000");
    expect_requests("--cache mmap --block 100 --fsspec 2022.11", "50-200", "0-100 100-200 200-300");
}

Test(caches, ros3_generations)
{
    expect_requests("--client ros3-1.12", "0-8 0-8", "0-8 0-8");
    expect_requests("--client ros3-1.14 --block 100", "500-510 0-99 90-100 90-150",
                    "0-100 500-510 90-100 90-150");
    expect_requests("--client ros3-1.14", "0-8 990-1000", "0-1000 990-1000");
    expect_requests("--client ros3-2.2 --block 100 --max-blocks 3",
                    "0-8 150-250 110-120 300-310 0-8 110-120 210-220",
                    "0-100 100-200 200-300 300-400 200-300");
}

Test(caches, ros3_leaves_paged_files_to_the_page_buffer)
{
    expect_requests("--client ros3-2.2 --block 200 --page-size 100",
                    "0-8 60-70 150-160 310-320 330-340 400-700", "0-200 300-400 400-700");
}

Test(caches, page_buffer_starts_after_the_superblock_and_lets_large_reads_by)
{
    expect_requests("--cache none --page-buffer 200 --page-size 100",
                    "0-8 48-60 60-70 0-8 190-210 0-100 60-70",
                    "0-8 48-60 0-100 100-200 200-300 0-100 0-100");
}

Test(caches, netcdf_asks_once_for_the_magic_number)
{
    expect_requests("--client netcdf-c", "0-1000 0-8 0-48 48-560", "0-8 0-8 0-48 48-560");
    expect_requests("--client netcdf-c", "0-8 0-1000 0-8 48-560 48-560", "0-8 0-8 48-560 48-560");
}

Test(caches, gdal_doubles_requests_that_follow_one_another)
{
    expect_requests("--client gdal --block 10", "0-5 10-11 30-31 95-125 500-501 70-71 130-131",
                    "0-10 10-30 30-70 90-130 500-510 70-80 130-140");
    expect_requests("--client gdal --block 10", "30-31 0-5 10-11 15-45", "30-40 0-10 10-30 40-50");
}

Test(caches, zarr_joins_what_a_buffer_split)
{
    expect_requests("--client zarr", "900-1000 0-400 400-450", "900-1000 0-450");
}

Test(caches, remfile_grows_and_shrinks_its_requests)
{
    expect_requests("--client remfile --block 10", "0-5 10-11 30-31 70-71 500-501 900-995",
                    "0-10 10-30 30-70 70-140 500-550 900-1000");
}

Test(caches, ideal_client_merges_across_the_gap)
{
    expect_requests("--cache ideal", "50-60 0-10 10-20 55-58", "0-20 50-60");
    expect_requests("--gap 30", "91-95 0-10 50-60 10-20", "0-60 91-95");
}

Test(caches, a_read_of_countless_blocks_takes_no_time)
{
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct replayed_reads));
    struct remote_file file = {.size = UINT64_C(1) << 60};
    struct replayed_reads access = {.length = file.size, .count = 1};

    g_array_append_val(accesses, access);
    cr_expect_eq(replay("--cache blockcache --block 2", &file, accesses, NULL).requests,
                 file.size / 2);
}

Test(caches, mmap_refuses_more_blocks_than_it_can_remember)
{
    struct model model = model_of_fsspec(&cache_mmap, 1024, false);
    g_autoptr(Simulation) simulation = simulation_new(&model, 1);

    cr_expect(simulation_admits(simulation, "f", UINT64_C(1) << 40, NULL));
    cr_expect_not(simulation_admits(simulation, "f", UINT64_C(1) << 41, NULL));
}

static const char *const SMALL_MODELS[] = {
    "--cache none",
    "--cache all",
    "--cache first --block 300",
    "--cache readahead --block 64",
    "--cache bytes --block 64",
    "--cache blockcache --block 16 --max-blocks 3",
    "--cache blockcache --block 16 --max-blocks 3 --fsspec 2022.11",
    "--cache mmap --block 16",
    "--cache mmap --block 16 --fsspec 2022.11",
    "--cache ideal --gap 3",
    "--client ros3-1.14 --block 500",
    "--client ros3-2.2 --block 32",
    "--client ros3-2.2 --block 256 --page-size 32 --page-buffer 128",
    "--client netcdf-c",
    "--client gdal --block 16 --max-blocks 40",
    "--client zarr",
    "--client remfile --block 16 --max-blocks 40",
};

static void add_random_run(GRand *random, GArray *runs, GArray *singles)
{
    struct replayed_reads run = {
        .offset = g_rand_int_range(random, 2000, 6000),
        .length = g_rand_int_range(random, 1, g_rand_boolean(random) ? 9 : 400),
        .stride = g_rand_int_range(random, -40, 41),
        .count = g_rand_int_range(random, 1, 50),
    };

    g_array_append_val(runs, run);
    for (uint32_t i = 0; i < run.count; i++) {
        struct replayed_reads single = {run.offset + i * run.stride, run.length, .count = 1};

        g_array_append_val(singles, single);
    }
}

Test(caches, shortcuts_agree_with_one_read_and_one_request_at_a_time)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct replayed_reads));
    g_autoptr(GArray) singles = g_array_new(false, false, sizeof(struct replayed_reads));
    struct remote_file file = {.size = 8400};

    for (int i = 0; i < 300; i++)
        add_random_run(random, runs, singles);
    for (size_t i = 0; i < G_N_ELEMENTS(SMALL_MODELS); i++) {
        g_autoptr(GString) log = g_string_new(NULL);
        struct traffic quick = replay(SMALL_MODELS[i], &file, runs, NULL);
        struct traffic slow = replay(SMALL_MODELS[i], &file, singles, log);

        cr_expect_eq(quick.requests, slow.requests, "%s", SMALL_MODELS[i]);
        cr_expect_eq(quick.bytes, slow.bytes, "%s", SMALL_MODELS[i]);
    }
}

Test(caches, ideal_client_fetches_the_union_of_many_reads)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct replayed_reads));
    struct remote_file file = {.size = 200000};
    g_autofree char *touched = g_malloc0(file.size);
    struct traffic expected = {0};

    for (int i = 0; i < 30000; i++) {
        struct replayed_reads access = {g_rand_int_range(random, 1, 199990),
                                        g_rand_int_range(random, 1, 9), .count = 1};

        g_array_append_val(accesses, access);
        memset(touched + access.offset, 1, access.length);
    }
    for (size_t i = 1; i < file.size; i++)
        traffic_add(&expected, touched[i] && !touched[i - 1], touched[i]);

    struct traffic fetched = replay("--cache ideal", &file, accesses, NULL);
    cr_expect_eq(fetched.requests, expected.requests);
    cr_expect_eq(fetched.bytes, expected.bytes);
}

/* Jumps of every size, so that steps are summed up, skipped, and taken read by read. */
Test(caches, summed_steps_agree_with_listed_requests)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct replayed_reads));
    struct remote_file file = {.size = 1 << 24};

    for (int i = 0; i < 40000; i++) {
        uint64_t back = g_rand_int_range(random, 1, 1 << (4 + i / 500 % 21));
        struct replayed_reads read = {file.size - back, g_rand_int_range(random, 0, 40),
                                      .count = 1};

        read.length = MIN(read.length, back);
        g_array_append_val(accesses, read);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(SMALL_MODELS); i++) {
        g_autoptr(GString) log = g_string_new(NULL);
        struct traffic quick = replay(SMALL_MODELS[i], &file, accesses, NULL);
        struct traffic slow = replay(SMALL_MODELS[i], &file, accesses, log);

        cr_expect(quick.requests == slow.requests && quick.bytes == slow.bytes, "%s",
                  SMALL_MODELS[i]);
    }
}

Test(caches, ideal_client_keeps_stretches_of_any_length)
{
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct replayed_reads));
    g_autoptr(GString) log = g_string_new(NULL);
    const struct replayed_reads reads[] = {
        {9, UINT64_C(3000000000000), .count = 1},
        {0, 4, .count = 1},
        {UINT64_C(4000000000000), UINT64_C(1) << 31, .count = 1}};

    g_array_append_vals(accesses, reads, G_N_ELEMENTS(reads));
    replay("--cache ideal", &(struct remote_file){.size = MODEL_SIZE_LIMIT}, accesses, log);
    cr_expect_str_eq(log->str, "0-4 9-3000000000009 4000000000000-4002147483648");
}

static void expect_like_a_list(uint32_t capacity, int blocks)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    g_autoptr(GQueue) list = g_queue_new();
    struct lru *lru = lru_new(capacity);

    for (int i = 0; i < 100000; i++) {
        int block = g_rand_int_range(random, 0, blocks);
        bool held = g_queue_remove(list, GINT_TO_POINTER(block));

        g_queue_push_head(list, GINT_TO_POINTER(block));
        if (list->length > capacity)
            g_queue_pop_tail(list);
        if (lru_touch(lru, block) != held)
            cr_assert_fail("%u of %d blocks: differs at step %d", capacity, blocks, i);
    }
    lru_free(lru);
}

Test(lru, agrees_with_a_plain_list)
{
    static const uint32_t capacities[] = {1, 7, LRU_RING_SIZE, 37};

    for (size_t i = 0; i < G_N_ELEMENTS(capacities); i++)
        for (int blocks = 10; blocks < 10000; blocks *= 7)
            expect_like_a_list(capacities[i], blocks);
}

Test(model, survives_being_spelt_out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SMALL_MODELS); i++) {
        struct model model, again;

        cr_assert(model_from_words(&model, SMALL_MODELS[i], NULL));

        g_autofree char *words = model_to_words(&model);
        cr_assert(model_from_words(&again, words, NULL), "%s", words);

        g_autofree char *words_again = model_to_words(&again);
        cr_expect_str_eq(words_again, words);
        cr_expect(again.cache == model.cache && again.block == model.block &&
                  again.old_fsspec == model.old_fsspec && again.page_buffer == model.page_buffer);
    }
}
