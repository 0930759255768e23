/* Replays reads, through the client, on chunks of equal size in reading order: quick and rough. */
#include "analyzer/formats/hdf5/advice/search.h"

#include "analyzer/simulate/lru.h"

enum {
    CHUNKS_IN_A_REPLAY = 16384,
    FEWEST_CHUNKS = 16,    /* that are replayed of one access */
    SETUP_IN_CHUNKS = 500, /* what starting a replay costs */
};

static const uint64_t DATA_START = 1 << 30; /* past any cache of the file's head */

/* A client's cache makes many shapes alike. These then favour few reads, and little to unpack. */
static const double WEIGHT_OF_READS = 0.02, UNPACKED_BYTES_A_SECOND = 500e6;

static double chunks_in(const struct span *spans, const uint64_t *shape, unsigned rank)
{
    double chunks = 1;
    for (unsigned axis = 0; axis < rank; axis++) {
        struct span span = spans[axis];
        uint64_t crossed =
            (span.start + reach_of(span) - 1) / shape[axis] - span.start / shape[axis];
        chunks *= (double)MIN(span.count, crossed + 1);
    }
    return chunks;
}

/* One shape's replay. Each opening of the file is an account, since a part may stand for it all. */
struct replay_of_shape {
    struct simulation *simulation;
    const uint64_t *shape;
    uint64_t grid[HDF5_MAX_RANK], stored_bytes, cache_room;
    struct lru *cached;
    uint32_t opening;
    struct share {
        double wanted, replayed;
    } * shares;
};

static void replay_access(struct search *search, struct replay_of_shape *replay,
                          const struct access *access)
{
    unsigned rank = search->dataset->rank;
    struct share *share = &replay->shares[replay->opening];
    if (access->opens_dataset)
        g_clear_pointer(&replay->cached, lru_free);
    if (!replay->cached && replay->cache_room)
        replay->cached = lru_new(replay->cache_room);
    share->wanted += chunks_in(access->spans, replay->shape, rank);
    uint64_t left = MAX(FEWEST_CHUNKS, CHUNKS_IN_A_REPLAY / search->accesses->len);
    struct chunk_cursor at = chunks_of(access->spans, replay->shape, rank);
    do {
        uint64_t number = 0;
        for (unsigned axis = 0; axis < rank; axis++)
            number = number * replay->grid[axis] + at.element[axis] / replay->shape[axis];
        uint64_t start = DATA_START + number * replay->stored_bytes;
        if (!replay->cached || !lru_touch(replay->cached, number))
            simulation_read_each(replay->simulation, replay->opening, replay->opening,
                                 &(struct remote_range){start, start + replay->stored_bytes}, 1);
        share->replayed++;
        search->chunks_left--;
    } while (--left > 0 && next_chunk(&at));
}

double estimate_seconds(struct search *search, const uint64_t *shape)
{
    const struct hdf5_dataset *dataset = search->dataset;
    const struct pricing *pricing = &search->trial->pricing;
    uint64_t bytes = bytes_of_chunk(dataset, shape), chunks = 1;
    double packing = dataset->is_filtered && dataset->chunk_count
                         ? (double)dataset->stored_bytes / (double)dataset->chunk_count /
                               (double)dataset->chunk_bytes
                         : 1;
    struct model client = search->trial->client;
    client.page_buffer = 0;
    g_autoptr(Simulation) simulation = simulation_new(&client, 1);
    g_autofree struct share *shares = g_new0(struct share, search->accesses->len);
    struct replay_of_shape replay = {
        simulation, shape, .stored_bytes = (uint64_t)ceil((double)bytes * packing),
        .shares = shares,
        .cache_room = MIN(search->library->chunk_cache / bytes, search->library->chunk_slots)};
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        chunks = capped_product(chunks, replay.grid[axis] =
                                            divide_up(dataset->axes[axis].length, shape[axis]));
    struct remote_file file = {
        .size = capped_sum(DATA_START, capped_product(chunks, replay.stored_bytes))};
    search->chunks_left -= SETUP_IN_CHUNKS;
    if (!simulation_admits(simulation, "", file.size, NULL))
        return INFINITY;

    FOR_EACH(const struct access, access, search->accesses) {
        if (access->opens_file) {
            if (simulation->accounts->len)
                simulation_close(simulation, replay.opening);
            replay.opening = simulation_open(simulation, &file);
            simulation_add_account(simulation, "", NULL);
        }
        replay_access(search, &replay, access);
    }
    simulation_close_all(simulation);
    g_clear_pointer(&replay.cached, lru_free);

    double seconds = 0;
    for (uint32_t i = 0; i < simulation->accounts->len; i++) {
        struct traffic reads = simulation_account(simulation, i)->wanted;
        seconds += shares[i].wanted / shares[i].replayed *
                   (traffic_seconds(simulation_traffic(simulation, 0, i), pricing) +
                    WEIGHT_OF_READS * traffic_seconds(reads, pricing) +
                    (double)reads.requests * (double)bytes / UNPACKED_BYTES_A_SECOND);
    }
    /* Only a filter takes out the padding of the chunks at the edges. */
    double growth = (double)chunks * (double)bytes / (double)dataset->bytes;
    return dataset->is_filtered ? seconds : seconds * growth;
}
