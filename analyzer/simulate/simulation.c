/* Reads queue up, and each model then takes all of them in turn, which keeps its loop tight. */
#include "analyzer/simulate/simulation.h"

#include "analyzer/base/cores.h"
#include "analyzer/simulate/serve.h"

enum {
    QUEUED_READS = 32 << 10,
    QUEUED_STEPS = 4 << 10,
    READS_IN_A_STEP = 64,
    MODELS_FOR_A_CORE = 4,
    LONGEST_SPELT_OUT_RUN = 8,
};
#define NO_SLOT UINT32_MAX

struct opening {
    const struct remote_file *file;
    uint32_t slot; /* of its caches, from its first read until it is closed */
};

struct replay_queue {
    GArray *openings, *free_slots;
    uint32_t slot_count;
    GStringChunk *names;
    _Atomic size_t next_client;
    size_t read_count, step_count;
    struct remote_range reads[QUEUED_READS];
    struct replay_step steps[QUEUED_STEPS];
};

#define opening_at(queue, i) (&g_array_index((queue)->openings, struct opening, i))

struct simulation *simulation_new(const struct model *models, size_t count)
{
    struct simulation *simulation = g_new0(struct simulation, 1);
    struct replay_queue *queue = simulation->queue = g_new0(struct replay_queue, 1);

    queue->openings = array_of(struct opening);
    queue->free_slots = array_of(uint32_t);
    queue->names = g_string_chunk_new(4096);
    simulation->accounts = array_of(struct account);
    simulation->clients = g_new(struct simulated_client, count);
    simulation->client_count = count;
    /* Room to spare keeps the cores from writing to one cache line. */
    for (size_t i = 0; i < count; i++)
        simulation->clients[i] = (struct simulated_client){
            models[i], g_array_sized_new(false, true, sizeof(struct traffic), 16),
            g_array_sized_new(false, true, sizeof(struct caches), 16)};
    return simulation;
}

void simulation_free(struct simulation *simulation)
{
    for (size_t i = 0; i < simulation->client_count; i++)
        free_all(simulation->clients[i].accounts, simulation->clients[i].caches);
    free_all(simulation->clients, simulation->accounts, simulation->queue->openings,
             simulation->queue->free_slots, simulation->queue->names, simulation->queue);
    g_clear_error(&simulation->error);
    g_free(simulation);
}

bool simulation_admits(const struct simulation *simulation, const char *name, uint64_t size,
                       GError **error)
{
    if (size > MODEL_SIZE_LIMIT)
        return fail(error, "%s: no file can have %s", name, human_size(size).text);
    for (size_t i = 0; i < simulation->client_count; i++) {
        const struct model *model = &simulation->clients[i].model;
        uint64_t limit = model->cache->file_block_limit;

        if (limit && size > limit && size / model->block > limit)
            return fail(error,
                        "%s: the %s cache is limited to %s blocks, and %s is more than that of %s",
                        name, model->cache->name, human_count(limit).text, human_size(size).text,
                        human_size(model->block).text);
    }
    return true;
}

uint64_t simulation_estimate(const struct simulation *simulation, const struct replayed_reads *run)
{
    const struct remote_file *file = opening_at(simulation->queue, run->opening)->file;
    uint64_t looks = 0;

    for (size_t i = 0; i < simulation->client_count; i++)
        looks += serve_estimate(&simulation->clients[i].model, file, run);
    return looks;
}

uint32_t simulation_add_account(struct simulation *simulation, const char *phase, const char *path)
{
    GStringChunk *names = simulation->queue->names;
    struct account account = {.phase = g_string_chunk_insert_const(names, phase),
                              .path = path ? g_string_chunk_insert(names, path) : NULL};

    return g_array_append_val(simulation->accounts, account)->len - 1;
}

uint32_t simulation_open(struct simulation *simulation, const struct remote_file *file)
{
    struct replay_queue *queue = simulation->queue;

    return array_add(queue->openings, (struct opening){file, NO_SLOT})->len - 1;
}

static uint32_t take_slot(struct replay_queue *queue)
{
    GArray *spare = queue->free_slots;
    uint32_t slot =
        spare->len ? g_array_index(spare, uint32_t, spare->len - 1) : queue->slot_count++;

    g_array_set_size(spare, MAX(spare->len, 1) - 1);
    return slot;
}

static void serve_clients(void *context, UNUSED unsigned core)
{
    struct simulation *simulation = context;
    struct replay_queue *queue = simulation->queue;

    for (size_t i; (i = queue->next_client++) < simulation->client_count;) {
        const struct simulated_client *client = &simulation->clients[i];

        g_array_set_size(client->caches, queue->slot_count);
        g_array_set_size(client->accounts, simulation->accounts->len);
        serve_steps(simulation, client, queue->steps, queue->step_count);
    }
}

static void serve_queue(struct simulation *simulation)
{
    size_t worth = simulation->client_count / MODELS_FOR_A_CORE;

    on_cores(worth > 1 ? MIN(core_count(), worth) : 1, serve_clients, simulation);
    simulation->queue->next_client = 0;
    simulation->queue->read_count = simulation->queue->step_count = 0;
}

/* A step with room for a read: the last, if that can go on, or else a new one. */
static struct replay_step *step_for(struct simulation *simulation, struct opening *opening,
                                    uint32_t account, bool is_run)
{
    struct replay_queue *queue = simulation->queue;

    if (opening->slot == NO_SLOT)
        opening->slot = take_slot(queue);
    if (queue->read_count > QUEUED_READS - READS_IN_A_STEP || queue->step_count == QUEUED_STEPS)
        serve_queue(simulation);

    struct replay_step *step = &queue->steps[queue->step_count];
    if (queue->step_count && step[-1].slot == opening->slot && step[-1].account == account &&
        !is_run && !step[-1].repeats && !step[-1].closes && step[-1].read_count < READS_IN_A_STEP)
        return step - 1;
    *step = (struct replay_step){opening->file,
                                 opening->slot,
                                 account,
                                 &queue->reads[queue->read_count],
                                 .extent.start = UINT64_MAX,
                                 .shortest_leap = UINT64_MAX};
    queue->step_count++;
    return step;
}

/* One backwards wraps around, and so is longer than any block. */
static uint64_t leap_between(struct remote_range from, struct remote_range to)
{
    bool overlap = MAX(from.start, to.start) < MIN(from.end, to.end);

    return overlap ? 0 : to.start - from.end;
}

void simulation_read_each(struct simulation *simulation, uint32_t opening, uint32_t account,
                          const struct remote_range *reads, size_t count)
{
    struct replay_queue *queue = simulation->queue;
    uint64_t bytes = 0;

    for (const struct remote_range *read = reads; read < reads + count;) {
        struct replay_step *place =
            step_for(simulation, opening_at(queue, opening), account, false);
        struct replay_step step = *place;
        struct remote_range *next = &queue->reads[queue->read_count];

        for (; read < reads + count && step.read_count < READS_IN_A_STEP; read++) {
            if (read->start == read->end)
                continue;
            if (step.read_count++)
                step.shortest_leap = MIN(step.shortest_leap, leap_between(next[-1], *read));
            step.extent.start = MIN(step.extent.start, read->start);
            step.extent.end = MAX(step.extent.end, read->end);
            step.bytes = saturating_sum(step.bytes, read->end - read->start);
            bytes = saturating_sum(bytes, read->end - read->start);
            *next++ = *read;
        }
        queue->read_count = next - queue->reads;
        *place = step;
    }
    traffic_add(&simulation_account(simulation, account)->wanted, count, bytes);
}

void simulation_read(struct simulation *simulation, const struct replayed_reads *run)
{
    struct replay_queue *queue = simulation->queue;
    struct remote_range reads[LONGEST_SPELT_OUT_RUN];

    for (uint32_t i = 0; i < MIN(run->count, LONGEST_SPELT_OUT_RUN); i++) {
        uint64_t start = run->offset + i * run->stride;

        reads[i] = (struct remote_range){start, start + run->length};
    }
    if (run->count <= LONGEST_SPELT_OUT_RUN) {
        simulation_read_each(simulation, run->opening, run->account, reads, run->count);
        return;
    }

    struct replay_step *step =
        step_for(simulation, opening_at(queue, run->opening), run->account, true);
    uint64_t last = run->offset + (run->count - 1) * run->stride;

    step->read_count = run->length > 0;
    step->repeats = run->count;
    step->stride = run->stride;
    step->extent =
        (struct remote_range){MIN(run->offset, last), MAX(run->offset, last) + run->length};
    queue->reads[queue->read_count++] = reads[0];
    traffic_add(&simulation_account(simulation, run->account)->wanted, run->count,
                saturating_product(run->length, run->count));
}

static void close_opening(struct simulation *simulation, struct opening *opening)
{
    struct replay_queue *queue = simulation->queue;
    uint32_t last_account = queue->step_count ? queue->steps[queue->step_count - 1].account : 0;

    if (opening->slot == NO_SLOT)
        return;
    step_for(simulation, opening, last_account, false)->closes = true;
    g_array_append_val(queue->free_slots, opening->slot);
    opening->slot = NO_SLOT;
}

void simulation_close(struct simulation *simulation, uint32_t opening)
{
    /* Requests that were held back are listed in the order in which the files were opened. */
    if (!simulation->listener || !simulation->clients[0].model.cache->finish)
        close_opening(simulation, opening_at(simulation->queue, opening));
}

void simulation_close_all(struct simulation *simulation)
{
    FOR_EACH(struct opening, opening, simulation->queue->openings)
        close_opening(simulation, opening);
    serve_queue(simulation);
    simulation->wanted = (struct traffic){0};
    FOR_EACH(struct account, account, simulation->accounts) {
        struct traffic part = account->wanted;

        traffic_add(&simulation->wanted, part.requests, part.bytes);
    }
}

struct traffic simulation_total(const struct simulation *simulation, size_t model)
{
    struct traffic total = {0};

    for (uint32_t i = 0; i < simulation->accounts->len; i++) {
        struct traffic part = simulation_traffic(simulation, model, i);

        traffic_add(&total, part.requests, part.bytes);
    }
    return total;
}
