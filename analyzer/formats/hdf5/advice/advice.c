#include "analyzer/formats/hdf5/advice/advice.h"

/* A change must leave at most this share of the time; the second, if only a tuned client gains. */
static const double GAIN = 0.9, TUNED_GAIN = 2.0 / 3;
static const double LEAST_SHARE = 0.02; /* of the time, for a traced dataset to be worth a search */
static const double MOST_PADDING = 1.1;
static const uint64_t PAGE_SIZES[] = {32 * KIB, 128 * KIB, 512 * KIB, 2 * MIB, 8 * MIB};

#define row_at(advice, i) (&g_array_index((advice)->workload->rows, struct wanted, i))

void advice_clear(struct advice *advice)
{
    outcome_free(advice->before);
    outcome_free(advice->after);
    g_clear_pointer(&advice->plan.rechunkings, g_array_unref);
}

/* The time of one dataset's rows, or of all for NULL: with the client as it is, and tuned. */
static double score_of(const struct advice *advice, const struct outcome *outcome,
                       const struct hdf5_dataset *dataset)
{
    double seconds = 0;
    for (guint i = 0; i < advice->workload->rows->len; i++)
        if (!dataset || row_at(advice, i)->dataset == dataset)
            seconds += outcome_cost(&advice->trial, outcome, phase_of_row(i).text).seconds +
                       outcome_tuned_cost(&advice->trial, outcome, phase_of_row(i).text).seconds;
    return seconds;
}

/* A file that grows must gain that much more. */
static void adopt_if_better(struct advice *advice, struct plan plan, struct outcome *outcome)
{
    double growth = MAX(1, (double)outcome->size / (double)advice->after->size);
    if (score_of(advice, outcome, NULL) * growth >= score_of(advice, advice->after, NULL) * GAIN) {
        outcome_free(outcome);
        return;
    }
    outcome_free(advice->after);
    advice->after = outcome;
    g_array_ref(plan.rechunkings);
    g_array_unref(advice->plan.rechunkings);
    advice->plan = plan;
}

static bool is_new_shape(const struct rechunking *rechunking)
{
    const struct hdf5_dataset *dataset = rechunking->dataset;
    for (unsigned axis = 0; dataset && axis < dataset->rank; axis++)
        if (dataset->storage != HDF5_CHUNKED ||
            rechunking->shape[axis] != chunk_extent(dataset, axis))
            return true;
    return false;
}

static GArray *propose_shapes(const struct advice *advice)
{
    GArray *proposals = array_of(struct rechunking);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    double total = score_of(advice, advice->after, NULL);
    for (guint i = 0; i < advice->workload->rows->len; i++) {
        const struct hdf5_dataset *dataset = row_at(advice, i)->dataset;
        if (!dataset || dataset->rank == 0 || dataset->storage == HDF5_COMPACT ||
            !g_hash_table_add(seen, (void *)dataset) ||
            (!row_at(advice, 0)->dataset &&
             score_of(advice, advice->after, dataset) < total * LEAST_SHARE))
            continue;
        struct rechunking best =
            best_rechunking(&advice->trial, row_at(advice, i), &advice->limits, &advice->library);
        if (is_new_shape(&best))
            g_array_append_val(proposals, best);
    }
    return proposals;
}

/* Rechunking one dataset can be refused, or lose, where that of the others pays. */
static void choose_chunks(struct advice *advice)
{
    g_autoptr(GArray) proposals = propose_shapes(advice);
    struct plan plan = {.rechunkings = proposals};
    struct outcome *outcome = outcome_of_possible(&advice->trial, plan, advice->workload->warnings);
    guint proposed = proposals->len;
    for (guint i = proposed; outcome && i-- > 0;) {
        const struct hdf5_dataset *dataset = g_array_index(proposals, struct rechunking, i).dataset;
        if (score_of(advice, outcome, dataset) >= score_of(advice, advice->after, dataset) * GAIN)
            g_array_remove_index(proposals, i);
    }
    if (proposals->len < proposed) {
        outcome_free(outcome);
        outcome = outcome_of_possible(&advice->trial, plan, advice->workload->warnings);
    }
    if (outcome)
        adopt_if_better(advice, plan, outcome);
}

/* Pages help only through a page buffer. A file that cannot have a size of page is refused it. */
static void choose_pages(struct advice *advice)
{
    uint64_t buffer = advice->after->tuned->clients[0].model.page_buffer;
    double most_size = (double)advice->after->size * MOST_PADDING + MIB;
    FOR_EACH_IN(size, PAGE_SIZES, G_N_ELEMENTS(PAGE_SIZES)) {
        struct plan plan = {.rechunkings = advice->plan.rechunkings, .page_size = *size};
        if (*size > MIN(buffer, advice->limits.max_page) || (double)*size > most_size / 2)
            return;
        struct outcome *outcome = outcome_of_plan(&advice->trial, plan, NULL);
        if (outcome && (double)outcome->size <= most_size)
            adopt_if_better(advice, plan, outcome);
        else
            outcome_free(outcome);
    }
}

/* Less than half a request's wait is no gain, however small the whole. */
static bool gains(const struct trial *trial, double before, double after, double share)
{
    return after <= before * share && before - after >= trial->pricing.latency / 2;
}

static bool is_worthwhile(const struct advice *advice)
{
    const struct trial *trial = &advice->trial;
    double before = outcome_cost(trial, advice->before, NULL).seconds;
    double after = outcome_cost(trial, advice->after, NULL).seconds;
    return gains(trial, before, after, GAIN) ||
           (after * GAIN <= before &&
            gains(trial, outcome_tuned_cost(trial, advice->before, NULL).seconds,
                  outcome_tuned_cost(trial, advice->after, NULL).seconds, TUNED_GAIN));
}

bool advice_find(struct advice *advice, GError **error)
{
    const struct trial *trial = &advice->trial;
    advice->plan = (struct plan){.rechunkings = array_of(struct rechunking)};
    progress_start("Trying layouts", 0);
    advice->before = outcome_as_it_is(trial, error);
    if (!advice->before) {
        g_prefix_error(error, "%s: ", trial->path);
        return false;
    }
    g_autoptr(GError) refusal = NULL;
    advice->after = outcome_of_plan(trial, advice->plan, &refusal);
    if (advice->after) {
        choose_chunks(advice);
        choose_pages(advice);
        advice->is_worthwhile = is_worthwhile(advice);
    }
    /* Where few requests are left, one chunk that crosses a block's end is a large error. */
    if (advice->after && advice->is_worthwhile && advice->after->is_sampled) {
        advice->plan.is_final = true;
        outcome_free(advice->after);
        advice->after = outcome_of_plan(trial, advice->plan, &refusal);
        advice->is_worthwhile = advice->after && is_worthwhile(advice);
    }
    if (refusal) {
        strings_add(advice->workload->warnings, "%s: cannot be repacked: %s", trial->path,
                    refusal->message);
        advice->workload->is_incomplete = true;
    }
    progress_end();
    return true;
}
