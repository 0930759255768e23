#include "analyzer/formats/hdf5/advice/advice.h"

static const double NO_CHANGE = 0.05; /* of the time, either way */
static const int ROWS_ON_A_SCREEN = 20;

/* The file that the advice leaves the user with. */
static const struct outcome *result_of(const struct advice *advice)
{
    return advice->is_worthwhile ? advice->after : advice->before;
}

static void add_cost_columns(struct table *table, const char *group, bool is_flat)
{
    static const char *const KEYS[] = {"requests", "fetched_bytes", "seconds", "reads"};
    FOR_EACH_IN(key, KEYS, G_N_ELEMENTS(KEYS)) {
        g_autofree char *name = g_strconcat(group, is_flat ? "_" : ".", *key, NULL);
        table_add_column(table, name, NULL, 0);
    }
}

#define COST_CELLS(cost)                                                                           \
    cell_count((cost).requests.requests), cell_bytes((cost).requests.bytes),                       \
        cell_seconds((cost).seconds), cell_count((cost).reads.requests)

static struct cell change_cell(struct read_cost before, struct read_cost after)
{
    if (after.seconds > before.seconds * (1 + NO_CHANGE))
        return cell_styled(cell_text("worse"), STYLE_BAD);
    return after.seconds < before.seconds * (1 - NO_CHANGE)
               ? cell_styled(cell_text("better"), STYLE_GOOD)
               : cell_text("same");
}

/* `phase` is NULL for the total. Returns whether the row gets worse. */
static bool add_row(const struct advice *advice, struct table *table, const struct wanted *row,
                    const char *phase)
{
    const struct trial *trial = &advice->trial;
    struct read_cost before = outcome_cost(trial, advice->before, phase);
    struct read_cost after = outcome_cost(trial, result_of(advice), phase);
    struct read_cost tuned = outcome_tuned_cost(trial, result_of(advice), phase);
    const struct cell cells[] = {
        cell_text(row->name),
        cell_text(row->dataset ? layout_name(trial->map->layout, row->dataset->name) : NULL),
        cell_count(before.requests.requests),
        cell_count(after.requests.requests),
        cell_bytes(before.requests.bytes),
        cell_bytes(after.requests.bytes),
        cell_seconds(before.seconds),
        cell_seconds(after.seconds),
        change_cell(before, after),
        COST_CELLS(before),
        COST_CELLS(after),
        COST_CELLS(tuned)};
    (phase ? table_add_cells : table_set_total_cells)(table, cells, G_N_ELEMENTS(cells));
    return change_cell(before, after).style == STYLE_BAD;
}

static void add_selections(const struct advice *advice, struct document *document, bool is_flat)
{
    const GArray *rows = advice->workload->rows;
    struct table *table = document_add_table(document, "selections", NULL);
    table->hides_lone_total = true;
    table_add_columns(table, {"selection", "selection", 0}, {"dataset", NULL, 0},
                      {NULL, "requests", 0}, {NULL, "after", 0}, {NULL, "fetched", 0},
                      {NULL, "after", 0}, {NULL, "time", 0}, {NULL, "after", 0},
                      {"change", "change", 0});
    add_cost_columns(table, "before", is_flat);
    add_cost_columns(table, "after", is_flat);
    add_cost_columns(table, "tuned", is_flat);
    guint worse = 0, shown = ROWS_ON_A_SCREEN;
    bool is_by_chunks = false;
    for (guint i = 0; i < rows->len; i++) {
        const struct wanted *row = &g_array_index(rows, struct wanted, i);
        if (add_row(advice, table, row, phase_of_row(i).text))
            worse++, shown = MAX(shown, i + 1);
        is_by_chunks |= row->is_by_chunks;
    }
    add_row(advice, table, &(struct wanted){.name = (char *)"total"}, NULL);
    table->human_limit = g_array_index(rows, struct wanted, 0).dataset ? 0 : shown;

    const struct pricing *pricing = &advice->trial.pricing;
    document_add_note(document, STYLE_DIM,
                      "With libhdf5 %s and its chunk cache of %s, one request at a time, %g ms "
                      "latency and %g MB/s.",
                      advice->library.version, human_size(advice->library.chunk_cache).text,
                      pricing->latency * 1e3, (double)pricing->bandwidth / 1e6);
    if (advice->trial.client.caveat)
        document_add_note(document, STYLE_WARNING, "%s", advice->trial.client.caveat);
    if (worse)
        document_add_note(document, STYLE_WARNING,
                          "%u of these get%s worse, for a gain in the total.", worse,
                          worse == 1 ? "s" : "");
    if (is_by_chunks)
        document_add_note(
            document, STYLE_PLAIN,
            "A trace shows which chunks were fetched, and not which parts were wanted, so "
            "chunks are only joined, for a program that keeps its datasets open. --select "
            "names the parts, and may find a better shape.");
}

static void add_repack(const struct advice *advice, struct document *document)
{
    const struct trial *trial = &advice->trial;
    const struct outcome *result = result_of(advice);
    g_autofree char *command = advice->is_worthwhile ? plan_command(trial, advice->plan) : NULL;
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    for (guint i = 0; command && i < advice->plan.rechunkings->len; i++) {
        const struct rechunking *rechunking =
            &g_array_index(advice->plan.rechunkings, struct rechunking, i);
        json_begin_array(&json, layout_name(trial->map->layout, rechunking->dataset->name));
        for (unsigned axis = 0; axis < rechunking->dataset->rank; axis++)
            json_put_count(&json, NULL, rechunking->shape[axis]);
        json_end_array(&json);
    }
    json_end_object(&json);
    document_add_member(document, "command", cell_text(command));
    document_add_json(document, "chunks", &json);
    document_add_member(document, "page_size",
                        result->page_size ? cell_bytes(result->page_size) : cell_null());
    document_add_object(document, "size", {"before", cell_bytes(advice->before->size)},
                        {"after", cell_bytes(result->size)});
    document_add_member(document, "sampled", cell_bool(result->is_sampled));
    if (command) {
        document_add_heading(document, "Repack it");
        plan_describe(trial, advice->plan, result, document);
        document_add_code(document, command);
    } else if (advice->after) {
        document_add_heading(document, "No change to the file is worth making");
        document_add_note(
            document, STYLE_PLAIN,
            "It stays at %s. These reads take %s, and would take %s after the best repack.",
            human_size(result->size).text,
            human_duration(outcome_cost(trial, result, NULL).seconds).text,
            human_duration(outcome_cost(trial, advice->after, NULL).seconds).text);
    } else {
        document_add_heading(document, "The file cannot be repacked");
    }
}

static void add_client(const struct advice *advice, struct document *document)
{
    const struct trial *trial = &advice->trial;
    const struct outcome *result = result_of(advice);
    const char *heading =
        advice->is_worthwhile ? "Reading the new file" : "Reading the file as it is";
    if (result->tuned->client_count > 1) {
        document_add_heading(document, "%s", heading);
        sweep_add_recommendation(document, result->tuned, &trial->pricing);
        return;
    }
    struct read_cost tuned = outcome_tuned_cost(trial, result, NULL);
    uint64_t buffer = result->tuned->clients[0].model.page_buffer;
    if (tuned.seconds >= outcome_cost(trial, result, NULL).seconds) {
        document_add_member(document, "recommendation", cell_null());
        return;
    }
    document_add_heading(document, "%s", heading);
    document_add_note(
        document, STYLE_GOOD,
        "Best is a page buffer, in h5py page_buf_size=%" PRIu64 ": %s request%s, %s, %s.", buffer,
        human_count(tuned.requests.requests).text, plural(tuned.requests.requests),
        human_size(tuned.requests.bytes).text, human_duration(tuned.seconds).text);
    document_add_object(document, "recommendation", {"page_buffer", cell_bytes(buffer)},
                        {"requests", cell_count(tuned.requests.requests)},
                        {"fetched_bytes", cell_bytes(tuned.requests.bytes)},
                        {"seconds", cell_seconds(tuned.seconds)});
}

void advice_write(const struct advice *advice, enum output_format format, FILE *out)
{
    const struct trial *trial = &advice->trial;
    g_autoptr(Document) document = document_new();
    g_autofree char *client = model_describe(&trial->client);
    document_add_heading(document, "%s, read with %s", trial->path, client);
    document_add_member(document, "path", cell_text(trial->path));
    document_add_member(document, "client", cell_text(trial->client.client));
    document_add_member(document, "libhdf5", cell_text(advice->library.version));
    document_add_member(document, "complete", cell_bool(!advice->workload->is_incomplete));
    document_add_texts(document, "warnings", advice->workload->warnings);
    add_selections(advice, document, format == FORMAT_CSV);
    add_repack(advice, document);
    add_client(advice, document);
    document_write(document, format, out);
}
