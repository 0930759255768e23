/* One model's part of a simulation. For this folder only. */
#pragma once

#include "analyzer/simulate/simulation.h"

/* One opening's, in one model. */
struct caches {
    struct cache pages, cache;
};

/* What each model does next, with one opening's caches and for one account. */
struct replay_step {
    const struct remote_file *file;
    uint32_t slot, account;
    const struct remote_range *reads;
    uint32_t read_count;
    uint32_t repeats; /* if not 0, its one read is made this often, `stride` apart */
    int64_t stride;
    bool closes; /* after its reads */

    /* Worked out once, this often tells a model all that it needs of the reads. */
    struct remote_range extent;
    uint64_t bytes;
    uint64_t shortest_leap; /* forwards, from the end of one to the next; 0 where they overlap */
};

/* Takes the steps in order. The client has caches for their slots, and counts for the accounts. */
void serve_steps(struct simulation *simulation, const struct simulated_client *client,
                 const struct replay_step *steps, size_t count);

/* About how many loads of a run the model has to look at, at most. */
uint64_t serve_estimate(const struct model *model, const struct remote_file *file,
                        const struct replayed_reads *run);
