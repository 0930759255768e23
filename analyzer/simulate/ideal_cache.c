/* A client that knows all its reads in advance, and fetches each stretch of the file once. */
#include "analyzer/scan/sorter.h"
#include "analyzer/simulate/cache.h"

enum {
    FEW_KEYS = 256 /* are sorted with no ado, for a trace that opens many files */
};

/* A key has 32 bits for a length. With this one set, the others are a power of two. */
#define IS_POWER (UINT64_C(1) << 31)

struct stretch {
    uint64_t start, end; /* an end of 0 for none */
    uint32_t account;    /* the earliest that needs any of it */
};

struct plan {
    struct sorter_inlet inlet;
    size_t key_count;
    struct stretch growing;
    struct link *link; /* while it is fetched */
};

static bool absorb(struct stretch *into, struct stretch other, uint64_t gap)
{
    if (!into->end || other.start > into->end + gap || into->start > other.end + gap)
        return false;
    *into = (struct stretch){MIN(into->start, other.start), MAX(into->end, other.end),
                             MIN(into->account, other.account)};
    return true;
}

static void add_key(struct plan *plan, uint64_t start, uint64_t length)
{
    plan->key_count++;
    sorter_inlet_add(&plan->inlet, (struct sort_key){start, length << 32 | plan->growing.account});
}

/* A long stretch goes in as two that overlap. */
static void put_away(struct plan *plan)
{
    uint64_t length = plan->growing.end - plan->growing.start;

    if (length >= IS_POWER) {
        unsigned power = 63 - __builtin_clzll(length);

        add_key(plan, plan->growing.start, IS_POWER | power);
        add_key(plan, plan->growing.end - (UINT64_C(1) << power), IS_POWER | power);
    } else if (length) {
        add_key(plan, plan->growing.start, length);
    }
    plan->growing = (struct stretch){0};
}

static void note_read(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    struct stretch stretch = {start, end, link->account};
    struct plan *plan = cache->contents;

    if (!plan) {
        plan = cache->contents = g_new0(struct plan, 1);
        plan->inlet.sorter = sorter_new();
    }
    if (!absorb(&plan->growing, stretch, link->model->gap)) {
        put_away(plan);
        plan->growing = stretch;
    }
}

static void fetch_stretch(struct link *link, struct stretch stretch)
{
    link->account = stretch.account;
    link_fetch(link, stretch.start, stretch.end);
    link_charge(link);
}

static bool take_sorted(void *context, const struct sort_key *keys, size_t count)
{
    struct plan *plan = context;

    FOR_EACH_IN(key, keys, count) {
        uint64_t length = key->minor >> 32;
        uint64_t end = key->major + (length & IS_POWER ? UINT64_C(1) << (length % 64) : length);
        struct stretch stretch = {key->major, end, (uint32_t)key->minor};

        if (!absorb(&plan->growing, stretch, plan->link->model->gap)) {
            fetch_stretch(plan->link, plan->growing);
            plan->growing = stretch;
        }
    }
    return true;
}

static void fetch_plan(struct cache *cache, struct link *link)
{
    g_autofree struct plan *plan = cache->contents;

    plan->link = link;
    put_away(plan);
    if (plan->key_count <= FEW_KEYS) {
        struct sort_key scratch[FEW_KEYS];

        keys_sort(plan->inlet.keys, plan->key_count, scratch);
        take_sorted(plan, plan->inlet.keys, plan->key_count);
        plan->inlet.count = 0;
    }
    sorter_inlet_close(&plan->inlet);
    if (plan->key_count > FEW_KEYS && !*link->error)
        sorter_drain(plan->inlet.sorter, take_sorted, plan, link->error);
    fetch_stretch(link, plan->growing);
    sorter_free(plan->inlet.sorter);
}

static void describe(GString *text, const struct model *model)
{
    g_string_append_printf(text, "an ideal client that merges across gaps of up to %s",
                           human_size(model->gap).text);
}

CACHE_READER(reader, note_read)

const struct cache_type cache_ideal = {"ideal", CACHE_UNITES, reader, .describe = describe,
                                       .finish = fetch_plan};
