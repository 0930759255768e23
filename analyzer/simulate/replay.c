#include "analyzer/simulate/replay.h"

#include "analyzer/base/error.h"
#include "analyzer/simulate/remote_files.h"
#include "analyzer/trace/events.h"

/* The last answer of a look-up by a pair of indexes, kept beside the second of them. */
struct memo {
    uint32_t first, answer;
    bool valid;
};

struct pair_index {
    GHashTable *answers; /* the pair -> answer + 1; only for pairs that lost their memo */
    struct memo *memos;
};

struct replay {
    const struct trace *trace;
    struct simulation *simulation;
    struct remote_files *files;
    struct pair_index caches;   /* (process, opening) -> the simulation's opening */
    struct pair_index accounts; /* (phase, file) -> account */
    uint32_t *phase_accounts;   /* in place of that, or NULL */
};

static struct pair_index pair_index_new(size_t seconds)
{
    return (struct pair_index){g_hash_table_new(NULL, NULL), g_new0(struct memo, seconds)};
}

static void pair_index_clear(struct pair_index *index)
{
    g_hash_table_unref(index->answers);
    g_free(index->memos);
}

/* GLib hashes a pointer by its low half, so both indexes go into that. Nothing is lost. */
static void *pair_key(uint32_t first, uint32_t second)
{
    return (void *)((uint64_t)first << 32 | (uint32_t)(second + first * 0x9e3779b1u));
}

/* Returns where the pair's answer is kept, which holds TRACE_NONE until the caller sets it. */
static uint32_t *pair_index_find(struct pair_index *index, uint32_t first, uint32_t second)
{
    struct memo *memo = &index->memos[second];

    if (memo->valid && memo->first == first)
        return &memo->answer;
    if (memo->valid)
        g_hash_table_insert(index->answers, pair_key(memo->first, second),
                            GUINT_TO_POINTER(memo->answer + 1));

    void *found = g_hash_table_lookup(index->answers, pair_key(first, second));
    *memo = (struct memo){first, GPOINTER_TO_UINT(found) - 1, true};
    return &memo->answer;
}

static uint32_t account_of(struct replay *replay, const struct trace_event *event)
{
    if (replay->phase_accounts)
        return replay->phase_accounts[event->phase];

    uint32_t *account = pair_index_find(&replay->accounts, event->phase, event->file);
    if (*account == TRACE_NONE)
        *account = simulation_add_account(replay->simulation,
                                          trace_phase(replay->trace, event->phase)->name,
                                          trace_file(replay->trace, event->file)->path);
    return *account;
}

static void replay_event(struct replay *replay, const struct trace_event *event)
{
    uint32_t *cache = pair_index_find(&replay->caches, event->process, event->opening);

    if (*cache == TRACE_NONE)
        *cache = remote_files_open(replay->files, replay->simulation, event->opening);
    if (event->length == SIEVE_SIZE && event->kind == EVENT_READ)
        remote_files_check_sieve(replay->files, event->file, event->offset);
    simulation_read(replay->simulation, &(struct access){
                                            .offset = event->offset,
                                            .length = event->length,
                                            .stride = event->stride,
                                            .count = event->count,
                                            .opening = *cache,
                                            .account = account_of(replay, event),
                                        });
}

static int compare_beginnings(const void *left, const void *right, void *trace)
{
    uint64_t a = trace_phase((struct trace *)trace, *(const uint32_t *)left)->first_ns;
    uint64_t b = trace_phase((struct trace *)trace, *(const uint32_t *)right)->first_ns;

    return (a > b) - (a < b);
}

static uint32_t *add_phase_accounts(struct simulation *simulation, const struct trace *trace)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    uint32_t *accounts = g_new(uint32_t, trace->phases->len);

    for (uint32_t phase = 0; phase < trace->phases->len; phase++)
        g_array_append_val(order, phase);
    g_array_sort_with_data(order, compare_beginnings, (void *)trace);
    for (guint i = 0; i < order->len; i++) {
        uint32_t phase = g_array_index(order, uint32_t, i);

        accounts[phase] = simulation_add_account(simulation, trace_phase(trace, phase)->name, NULL);
    }
    return accounts;
}

static bool check_sizes(const struct trace *trace, GError **error)
{
    for (guint i = 0; i < trace->openings->len; i++) {
        const struct trace_opening *opening = trace_opening(trace, i);
        const struct trace_file *file = trace_file(trace, opening->file);

        if (MAX(opening->size, file->furthest_end) > MODEL_SIZE_LIMIT)
            return fail(error, "%s: is damaged: no file is as large as it says %s is", trace->path,
                        file->path);
    }
    return true;
}

bool replay_trace(struct simulation *simulation, struct trace_selection *selection,
                  enum replay_accounts accounts, GError **error)
{
    const struct trace *trace = selection->trace;

    if (!check_sizes(trace, error))
        return false;

    struct replay replay = {
        .trace = trace,
        .simulation = simulation,
        .files = remote_files_new(selection),
        .caches = pair_index_new(trace->openings->len),
        .accounts = pair_index_new(trace->files->len),
        .phase_accounts =
            accounts == ACCOUNT_BY_PHASE ? add_phase_accounts(simulation, trace) : NULL,
    };
    g_autoptr(EventReader) reader = event_reader_new(
        selection, &(struct event_query){.order = EVENTS_BY_PROCESS, .progress = "Simulating"});
    const struct trace_event *events;

    for (size_t count; (count = event_reader_next(reader, &events));)
        for (size_t i = 0; i < count; i++)
            replay_event(&replay, &events[i]);
    simulation_close_all(simulation);
    remote_files_warn(replay.files, simulation_model(simulation, 0));
    remote_files_free(replay.files);
    pair_index_clear(&replay.caches);
    pair_index_clear(&replay.accounts);
    g_free(replay.phase_accounts);
    return event_reader_finish(reader, error);
}
