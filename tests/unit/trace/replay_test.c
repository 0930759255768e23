/* Runs of loads that would take hours to replay one by one. */
#include "analyzer/simulate/forecast.h"
#include "analyzer/simulate/simulation.h"
#include "tests/unit/trace/builder.h"

TestSuite(replay, .init = folder_make, .fini = folder_remove, .timeout = 60);

static const uint64_t FILE_SIZE = UINT64_C(1) << 43, MIDDLE = UINT64_C(1) << 42;

/* The first model's traffic for a hundred such runs of 8-byte loads. Takes the simulation over. */
static struct traffic replay_runs(struct simulation *models, uint64_t offset, int32_t stride,
                                  uint32_t count, GError **error)
{
    folder_empty();
    struct recording *recording = START(.pid = 10);
    uint32_t file = note_file(recording, "/data/huge", FILE_SIZE);
    for (int i = 0; i < 100; i++)
        note_loads(recording, file, offset, 8, stride, count);
    recording_end(recording, TRACE_END_EXIT, 0);

    g_autoptr(Simulation) simulation = models;
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Replay) replay = replay_start(scan, simulation, selection, ACCOUNT_BY_PHASE);
    cr_assert(scan_run(scan, NULL, NULL));
    return replay_finish(replay, error) ? simulation_total(simulation, 0) : (struct traffic){0};
}

static struct simulation *one_cache(const struct cache_type *cache, uint64_t block)
{
    struct model model = model_of_fsspec(cache, block, false);
    return simulation_new(&model, 1);
}

Test(replay, a_backward_run_misses_a_read_ahead_each_time)
{
    struct traffic fetched =
        replay_runs(one_cache(&cache_readahead, MIB), MIDDLE, -8, UINT32_MAX, NULL);
    cr_expect_eq(fetched.requests, 100 * (uint64_t)UINT32_MAX);
    cr_expect_eq(fetched.bytes, fetched.requests * (MIB + 8));
}

Test(replay, a_spin_on_the_last_word_or_across_two_blocks_settles)
{
    cr_expect_eq(replay_runs(sweep_new(NULL), FILE_SIZE - 8, 0, UINT32_MAX, NULL).requests, 1);
    cr_expect_eq(replay_runs(one_cache(&cache_blocks, MIB), MIB - 4, 0, UINT32_MAX, NULL).requests,
                 2);
}

Test(replay, the_ideal_client_takes_a_contiguous_run_whole)
{
    struct traffic fetched = replay_runs(one_cache(&cache_ideal, 0), 0, 8, UINT32_MAX, NULL);
    cr_expect(fetched.requests == 1 && fetched.bytes == 8 * (uint64_t)UINT32_MAX);
}

Test(replay, runs_past_the_limit_are_refused_by_name)
{
    struct simulation *simulations[] = {sweep_new(NULL), one_cache(&cache_ideal, 0)};
    for (size_t i = 0; i < G_N_ELEMENTS(simulations); i++) {
        g_autoptr(GError) error = NULL;
        replay_runs(simulations[i], 0, 2048, UINT32_MAX, &error);
        cr_assert(error);
        cr_expect(strstr(error->message, "/data/huge") && strstr(error->message, "READSCOPE_STEPS"),
                  "%s", error->message);
    }
}
