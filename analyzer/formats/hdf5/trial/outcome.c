#include "analyzer/formats/hdf5/trial/trial.h"

static const uint64_t PAGE_BUFFER = 64 * MIB;
static const uint64_t MOST_ENCODED_UNASKED = 256 * MIB;
static const unsigned MOST_REFUSALS = 8;

void outcome_free(struct outcome *outcome)
{
    if (outcome) {
        g_clear_pointer(&outcome->own, simulation_free);
        g_clear_pointer(&outcome->tuned, simulation_free);
    }
    g_free(outcome);
}

static struct read_cost cost_in(const struct trial *trial, const struct simulation *simulation,
                                size_t model, const char *phase)
{
    struct read_cost cost = {0};
    for (uint32_t i = 0; i < simulation->accounts->len; i++) {
        const struct account *account = simulation_account(simulation, i);
        struct traffic requests = simulation_traffic(simulation, model, i);
        if (phase && strcmp(account->phase, phase) != 0)
            continue;
        traffic_add(&cost.reads, account->wanted.requests, account->wanted.bytes);
        traffic_add(&cost.requests, requests.requests, requests.bytes);
    }
    cost.seconds = traffic_seconds(cost.requests, &trial->pricing);
    return cost;
}

struct read_cost outcome_cost(const struct trial *trial, const struct outcome *outcome,
                              const char *phase)
{
    return cost_in(trial, outcome->own, 0, phase);
}

struct read_cost outcome_tuned_cost(const struct trial *trial, const struct outcome *outcome,
                                    const char *phase)
{
    return cost_in(trial, outcome->tuned, outcome->best, phase);
}

static struct simulation *tuning_new(struct model client)
{
    if (model_fsspec_version(&client))
        return sweep_new(&client);
    if (!client.page_buffer && g_str_has_prefix(client.cache->name, "ros3"))
        client.page_buffer = PAGE_BUFFER;
    return simulation_new(&client, 1);
}

static size_t fastest(const struct trial *trial, const struct simulation *tuned)
{
    size_t best = tuned->client_count > 1; /* a sweep's first model is no candidate */
    for (size_t i = best + 1; i < tuned->client_count; i++)
        if (cost_in(trial, tuned, i, NULL).seconds < cost_in(trial, tuned, best, NULL).seconds)
            best = i;
    return best;
}

struct outcome *outcome_of_trace(const struct trial *trial, const struct trace *trace,
                                 const char *path, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    uint32_t file = real ? trace_find_file(trace, real) : TRACE_NONE;
    if (file == TRACE_NONE)
        return fail_null(error, "libhdf5's reads were not recorded");
    g_autofree char *glob = glob_quoted(real);
    g_autoptr(TraceSelection) selection =
        trace_select(trace, &(struct trace_filter){.paths.include = (const char *[]){glob, NULL}});
    g_autoptr(Outcome) outcome = on_heap((struct outcome){
        .size = trace_file(trace, file)->size,
        .page_size = layout_page_size(trial->map->layout),
        .own = simulation_new(&trial->client, 1),
        .tuned = trial->tunes ? tuning_new(trial->client) : NULL,
    });
    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Replay) own = replay_start(scan, outcome->own, selection, ACCOUNT_BY_PHASE);
    g_autoptr(Replay) tuned =
        trial->tunes ? replay_start(scan, outcome->tuned, selection, ACCOUNT_BY_PHASE) : NULL;
    if (!scan_run(scan, NULL, error) || !replay_finish(own, error) ||
        (tuned && !replay_finish(tuned, error)))
        return NULL;
    outcome->best = tuned ? fastest(trial, outcome->tuned) : 0;
    return g_steal_pointer(&outcome);
}

static struct outcome *outcome_of_file(const struct trial *trial, const char *path, GError **error)
{
    struct reading_setup setup = trial->reading;
    setup.as_stored = true;
    g_autofree char *place = g_build_filename(trial->scratch->path, "trial", NULL);
    if (!reading_record(&setup, path, trial->script, place, trial->scratch,
                        &(struct reading_result){0}, error))
        return NULL;
    g_autoptr(Trace) trace = trace_open(place, NULL, error);
    return trace ? outcome_of_trace(trial, trace, path, error) : NULL;
}

struct outcome *outcome_as_it_is(const struct trial *trial, GError **error)
{
    return outcome_of_file(trial, trial->path, error);
}

struct outcome *outcome_of_plan(const struct trial *trial, struct plan plan, GError **error)
{
    g_autoptr(GPtrArray) chunks = pointers_freed_by(g_free);
    uint64_t to_encode = 0;
    FOR_EACH(const struct rechunking, rechunking, plan.rechunkings) {
        const struct hdf5_dataset *dataset = rechunking->dataset;
        g_ptr_array_add(chunks, rechunking_option(trial->map, rechunking));
        if (dataset->is_filtered)
            to_encode =
                capped_sum(to_encode, capped_product(dataset->chunk_count, dataset->chunk_bytes));
    }
    g_ptr_array_add(chunks, NULL);
    g_autofree char *draft = g_build_filename(trial->scratch->path, "rehearsal.h5", NULL);
    unlink(draft);
    struct repack_request request = {
        .input = trial->copy ?: trial->path,
        .output = draft,
        .library = trial->reading.library,
        .chunks = (const char *const *)chunks->pdata,
        .page_size = plan.page_size,
        .is_hollow = true,
        .encodes_new_chunks =
            plan.is_final && (trial->is_exact || to_encode <= MOST_ENCODED_UNASKED),
    };
    g_autoptr(GError) refusal = NULL;
    g_autoptr(RepackResult) result = hdf5_repack(&request, &refusal);
    if (!result) {
        g_autofree char *subject = g_strconcat(request.input, ": ", NULL);
        const char *text = refusal->message;
        return fail_null(error, "%s",
                         text + (g_str_has_prefix(text, subject) ? strlen(subject) : 0));
    }
    struct outcome *outcome = outcome_of_file(trial, draft, error);
    if (outcome) {
        outcome->page_size = result->page_size;
        outcome->is_sampled = to_encode > 0 && !request.encodes_new_chunks;
    }
    return outcome;
}

/* The one that a refusal names; the longest name counts, since it holds those of its groups. */
static guint blamed_rechunking(const struct trial *trial, struct plan plan, const char *refusal)
{
    guint blamed = G_MAXUINT;
    size_t longest = 0;
    for (guint i = 0; i < plan.rechunkings->len; i++) {
        const char *name =
            layout_name(trial->map->layout,
                        g_array_index(plan.rechunkings, struct rechunking, i).dataset->name);
        if (strlen(name) > longest && strstr(refusal, name))
            blamed = i, longest = strlen(name);
    }
    return blamed;
}

struct outcome *outcome_of_possible(const struct trial *trial, struct plan plan,
                                    GPtrArray *warnings)
{
    for (unsigned tries = 0; tries < MOST_REFUSALS && plan.rechunkings->len > 0; tries++) {
        g_autoptr(GError) refusal = NULL;
        struct outcome *outcome = outcome_of_plan(trial, plan, &refusal);
        if (outcome)
            return outcome;
        strings_add(warnings, "%s: chunks are left as they are: %s", trial->path, refusal->message);
        guint blamed = blamed_rechunking(trial, plan, refusal->message);
        if (blamed == G_MAXUINT)
            break;
        g_array_remove_index(plan.rechunkings, blamed);
    }
    return NULL;
}
