/* A client that knows all its reads in advance, and fetches each stretch of the file once. */
#include "analyzer/simulate/cache.h"

#include "analyzer/base/compare.h"
#include "analyzer/base/units.h"

enum {
    LEAST_BATCH = 4096
};

struct stretch {
    uint64_t start, end;
    uint32_t account; /* the earliest that needs any of it */
};

struct plan {
    GArray *sorted; /* further apart than the gap */
    GArray *recent; /* as they came */
};

static struct stretch *stretches(GArray *array)
{
    return (struct stretch *)array->data;
}

static int compare_starts(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;

    return COMPARE(a->start, b->start);
}

static bool absorb(struct stretch *into, struct stretch other, uint64_t gap)
{
    if (other.start > into->end + gap || into->start > other.end + gap)
        return false;
    *into = (struct stretch){MIN(into->start, other.start), MAX(into->end, other.end),
                             MIN(into->account, other.account)};
    return true;
}

/* Merges from the back, so that the larger array needs no copy. */
static void sort_in(struct plan *plan, uint64_t gap)
{
    guint old = plan->sorted->len;
    guint fresh = plan->recent->len;

    g_array_sort(plan->recent, compare_starts);
    g_array_set_size(plan->sorted, old + fresh);

    struct stretch *all = stretches(plan->sorted);
    const struct stretch *recent = stretches(plan->recent);
    for (guint place = old + fresh; fresh > 0;)
        all[--place] =
            old && all[old - 1].start > recent[fresh - 1].start ? all[--old] : recent[--fresh];

    guint kept = 0;
    for (guint i = 0; i < plan->sorted->len; i++)
        if (!kept || !absorb(&all[kept - 1], all[i], gap))
            all[kept++] = all[i];
    g_array_set_size(plan->sorted, kept);
    g_array_set_size(plan->recent, 0);
}

static void note_read(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    struct stretch stretch = {start, end, link->account};
    struct plan *plan = cache->contents;

    if (!plan) {
        plan = cache->contents = g_new(struct plan, 1);
        plan->sorted = g_array_new(false, false, sizeof stretch);
        plan->recent = g_array_new(false, false, sizeof stretch);
    }

    guint count = plan->recent->len;
    if (count && absorb(&stretches(plan->recent)[count - 1], stretch, link->model->gap))
        return;
    g_array_append_val(plan->recent, stretch);
    if (count >= MAX(LEAST_BATCH, plan->sorted->len / 4))
        sort_in(plan, link->model->gap);
}

static void fetch_plan(struct cache *cache, struct link *link)
{
    struct plan *plan = cache->contents;

    sort_in(plan, link->model->gap);
    for (guint i = 0; i < plan->sorted->len; i++) {
        const struct stretch *stretch = &stretches(plan->sorted)[i];

        link->account = stretch->account;
        link_fetch(link, stretch->start, stretch->end);
        link_charge(link);
    }
}

static void free_plan(void *contents)
{
    struct plan *plan = contents;

    g_array_unref(plan->sorted);
    g_array_unref(plan->recent);
    g_free(plan);
}

static void describe(GString *text, const struct model *model)
{
    g_string_append_printf(text, "an ideal client that merges across gaps of up to %s",
                           human_size(model->gap).text);
}

CACHE_READER(reader, note_read)

const struct cache_type cache_ideal = {"ideal",
                                       CACHE_UNITES,
                                       reader,
                                       .describe = describe,
                                       .finish = fetch_plan,
                                       .free_contents = free_plan};
