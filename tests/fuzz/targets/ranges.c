/* Replays the input as a table of ranges, through one cache of each kind. */
#include "analyzer/simulate/simulation.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t file_size = size % 3 ? 5000 : MODEL_SIZE_LIMIT;
    const struct model models[] = {
        model_of_fsspec(&cache_none, 0, false),
        model_of_fsspec(&cache_first, 100, false),
        model_of_fsspec(&cache_readahead, 100, false),
        model_of_fsspec(&cache_bytes, 100, false),
        model_of_fsspec(&cache_blocks, 1, true),
        model_of_fsspec(&cache_mmap, file_size / 700, size % 2),
        {.cache = &cache_ideal, .gap = 10},
        {.cache = &cache_ros3_head, .block = 100, .page_buffer = 256, .page_size = 64},
        {.cache = &cache_ros3_blocks, .block = 16, .max_blocks = 3},
    };
    g_autoptr(Simulation) simulation = simulation_new(models, G_N_ELEMENTS(models));
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_from_memory("fuzz", data, size, &error);

    if (!input || !replay_ranges(simulation, input, file_size, warnings, &error)) {
        if (!error)
            abort();
        return 0;
    }
    /* With no cache, a client fetches just what it wants. */
    if (simulation_total(simulation, 0).bytes != simulation->wanted.bytes)
        abort();
    return 0;
}
