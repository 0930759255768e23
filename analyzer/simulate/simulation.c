#include "analyzer/simulate/simulation.h"

#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "analyzer/simulate/page_buffer.h"

/* Each model takes a batch of reads in turn, which keeps its code and branches predictable. */
enum {
    BATCH_SIZE = 1024
};

struct client {
    struct model model;
    GArray *caches;   /* of struct cache, by opening */
    GArray *pages;    /* the same, for the page buffer; empty without one */
    GArray *accounts; /* of struct traffic */
};

struct simulation {
    struct client *clients;
    size_t client_count;
    GPtrArray *openings; /* of struct remote_file, borrowed */
    GArray *accounts;    /* of struct account */
    struct traffic download;
    request_listener *listener;
    void *listener_context;
    size_t batched;
    struct access batch[BATCH_SIZE];
};

static void clear_account(void *pointer)
{
    struct account *account = pointer;

    g_free(account->phase);
    g_free(account->path);
}

struct simulation *simulation_new(const struct model *models, size_t count)
{
    struct simulation *simulation = g_new0(struct simulation, 1);

    simulation->clients = g_new(struct client, count);
    simulation->client_count = count;
    for (size_t i = 0; i < count; i++)
        simulation->clients[i] = (struct client){
            .model = models[i],
            .caches = g_array_new(false, true, sizeof(struct cache)),
            .pages = g_array_new(false, true, sizeof(struct cache)),
            .accounts = g_array_new(false, true, sizeof(struct traffic)),
        };
    simulation->openings = g_ptr_array_new();
    simulation->accounts = g_array_new(false, true, sizeof(struct account));
    g_array_set_clear_func(simulation->accounts, clear_account);
    return simulation;
}

static void drop_caches(struct client *client)
{
    for (guint i = 0; i < client->caches->len; i++) {
        void *contents = g_array_index(client->caches, struct cache, i).contents;

        if (contents && client->model.cache->free_contents)
            client->model.cache->free_contents(contents);
    }
    for (guint i = 0; i < client->pages->len; i++)
        page_buffer_clear(&g_array_index(client->pages, struct cache, i));
    g_array_set_size(client->caches, 0);
    g_array_set_size(client->pages, 0);
}

void simulation_free(struct simulation *simulation)
{
    for (size_t i = 0; i < simulation->client_count; i++) {
        struct client *client = &simulation->clients[i];

        drop_caches(client);
        g_array_unref(client->caches);
        g_array_unref(client->pages);
        g_array_unref(client->accounts);
    }
    g_free(simulation->clients);
    g_ptr_array_unref(simulation->openings);
    g_array_unref(simulation->accounts);
    g_free(simulation);
}

void simulation_listen(struct simulation *simulation, request_listener *listener, void *context)
{
    simulation->listener = listener;
    simulation->listener_context = context;
}

bool simulation_admits(const struct simulation *simulation, const char *name, uint64_t size,
                       GError **error)
{
    if (size > MODEL_SIZE_LIMIT)
        return fail(error, "%s: no file can have %s", name, human_size(size).text);
    for (size_t i = 0; i < simulation->client_count; i++) {
        const struct model *model = &simulation->clients[i].model;
        uint64_t limit = model->cache->file_block_limit;

        if (limit && size / model->block > limit)
            return fail(error,
                        "%s: the %s cache is limited to %s blocks, and %s is more than that of %s",
                        name, model->cache->name, human_count(limit).text, human_size(size).text,
                        human_size(model->block).text);
    }
    return true;
}

uint32_t simulation_add_account(struct simulation *simulation, const char *phase, const char *path)
{
    struct account account = {.phase = g_strdup(phase), .path = g_strdup(path)};

    g_array_append_val(simulation->accounts, account);
    return simulation->accounts->len - 1;
}

uint32_t simulation_open(struct simulation *simulation, const struct remote_file *file)
{
    g_ptr_array_add(simulation->openings, (void *)file);
    return simulation->openings->len - 1;
}

/* If the read at `offset` lies in [start, end), how many after it do too, at most `left`. */
static uint64_t followers_within(uint64_t start, uint64_t end, const struct access *access,
                                 uint64_t offset, uint64_t left)
{
    if (offset < start || offset + access->length > end)
        return 0;
    if (access->stride == 0)
        return left;

    uint64_t room = access->stride > 0 ? end - access->length - offset : offset - start;
    return MIN(left, room / (uint64_t)ABS(access->stride));
}

/* Pays at once for the followers that are each a request as they stand, and returns how many. */
static uint64_t pass_followers_on(struct link *link, const struct access *access, uint64_t offset,
                                  uint64_t left)
{
    const struct model *model = link->model;
    uint64_t start = model->cache->has_block ? model->block : 0;

    if (!model->cache->passes_reads_on || link->listener)
        return 0;

    uint64_t count = followers_within(start, link->file->size, access, offset, left);
    traffic_add(&link->accounts[link->account], count, saturating_product(count, access->length));
    return count;
}

static void serve(struct client *client, struct link *link, const struct access *access)
{
    struct cache *cache = &g_array_index(client->caches, struct cache, access->opening);
    struct cache *pages = page_buffer_takes(link, access->length)
                              ? &g_array_index(client->pages, struct cache, access->opening)
                              : NULL;

    for (uint64_t i = 0; i < access->count; i++) {
        uint64_t offset = access->offset + i * (uint64_t)access->stride;

        if (pages)
            page_buffer_read(pages, cache, link, offset, offset + access->length);
        else
            cache_read(cache, link, offset, offset + access->length);
        if (i + 1 == access->count)
            break;

        const struct cache *top = pages ? pages : cache;
        uint64_t left = access->count - i - 1;
        uint64_t quiet = followers_within(top->quiet_start, top->quiet_end, access, offset, left);
        i += quiet || pages ? quiet : pass_followers_on(link, access, offset, left);
    }
}

/* Gives the client a cache for each opening and a count for each account that is new. */
static struct link connect_client(const struct simulation *simulation, struct client *client)
{
    g_array_set_size(client->caches, simulation->openings->len);
    g_array_set_size(client->pages, client->model.page_buffer ? simulation->openings->len : 0);
    g_array_set_size(client->accounts, simulation->accounts->len);
    return (struct link){
        .model = &client->model,
        .accounts = (struct traffic *)client->accounts->data,
        .listener = simulation->listener,
        .listener_context = simulation->listener_context,
    };
}

static void serve_batch(struct simulation *simulation)
{
    for (size_t i = 0; i < simulation->client_count; i++) {
        struct link link = connect_client(simulation, &simulation->clients[i]);

        for (size_t j = 0; j < simulation->batched; j++) {
            const struct access *access = &simulation->batch[j];

            link.file = simulation->openings->pdata[access->opening];
            link.account = access->account;
            serve(&simulation->clients[i], &link, access);
        }
    }
    simulation->batched = 0;
}

void simulation_read(struct simulation *simulation, const struct access *access)
{
    struct account *account = &g_array_index(simulation->accounts, struct account, access->account);
    uint64_t bytes = saturating_product(access->length, access->count);

    traffic_add(&account->wanted, access->count, bytes);
    if (bytes == 0)
        return;
    simulation->batch[simulation->batched++] = *access;
    if (simulation->batched == BATCH_SIZE)
        serve_batch(simulation);
}

void simulation_close_all(struct simulation *simulation)
{
    serve_batch(simulation);
    for (size_t i = 0; i < simulation->client_count; i++) {
        struct client *client = &simulation->clients[i];
        struct link link = connect_client(simulation, client);

        for (guint j = 0; client->model.cache->finish && j < client->caches->len; j++) {
            link.file = simulation->openings->pdata[j];
            client->model.cache->finish(&g_array_index(client->caches, struct cache, j), &link);
        }
        drop_caches(client);
    }
    g_ptr_array_set_size(simulation->openings, 0);
}

void simulation_add_download(struct simulation *simulation, uint64_t size)
{
    traffic_add(&simulation->download, 1, size);
}

size_t simulation_model_count(const struct simulation *simulation)
{
    return simulation->client_count;
}

const struct model *simulation_model(const struct simulation *simulation, size_t model)
{
    return &simulation->clients[model].model;
}

uint32_t simulation_account_count(const struct simulation *simulation)
{
    return simulation->accounts->len;
}

const struct account *simulation_account(const struct simulation *simulation, uint32_t account)
{
    return &g_array_index(simulation->accounts, struct account, account);
}

struct traffic simulation_traffic(const struct simulation *simulation, size_t model,
                                  uint32_t account)
{
    return g_array_index(simulation->clients[model].accounts, struct traffic, account);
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

struct traffic simulation_wanted(const struct simulation *simulation)
{
    struct traffic total = {0};

    for (uint32_t i = 0; i < simulation->accounts->len; i++) {
        struct traffic part = simulation_account(simulation, i)->wanted;

        traffic_add(&total, part.requests, part.bytes);
    }
    return total;
}

struct traffic simulation_download(const struct simulation *simulation)
{
    return simulation->download;
}
