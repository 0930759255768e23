/* The one repack that answers an audit's findings, and what it would gain. */
#include "analyzer/formats/hdf5/audit/audit.h"

enum {
    MOST_RECHUNKED = 50, /* in one line */
};

static const double GAIN = 0.9;
/* New chunks are given up if the audit's own reads, or the file, would grow by more. */
static const double MOST_GROWTH = 1.5;

static bool is_harmed(const struct audit *audit, const struct outcome *after)
{
    uint64_t was = outcome_cost(&audit->trial, audit->before, NULL).reads.bytes;
    uint64_t bytes = outcome_cost(&audit->trial, after, NULL).reads.bytes;
    return (double)bytes > (double)was * MOST_GROWTH + MIB ||
           (double)after->size > (double)audit->before->size * MOST_GROWTH + MIB;
}

/* Splitting a large chunk costs the audit's own reads more, and pays in reads of parts. */
static bool gains(const struct audit *audit)
{
    FOR_EACH(const struct rechunking, rechunking, audit->plan.rechunkings)
        if (rechunking->dataset->chunk_bytes > audit->settings.thresholds.max_chunk)
            return true;
    struct read_cost before = outcome_cost(&audit->trial, audit->before, NULL);
    struct read_cost after = outcome_cost(&audit->trial, audit->after, NULL);
    double reads = (double)after.reads.requests / (double)before.reads.requests;
    return after.seconds <= before.seconds * GAIN ||
           (after.seconds * GAIN <= before.seconds &&
            (audit->faults.is_scattered || reads <= (audit->plan.rechunkings->len ? 1 : GAIN)));
}

void audit_find_remedy(struct audit *audit, GPtrArray *warnings)
{
    const GPtrArray *unsound = audit->faults.unsound_chunks;
    if (audit->is_quick || (!audit->faults.has_any_of_space && unsound->len == 0))
        return;
    audit->plan.is_final = true;
    /* A page buffer that was asked for needs the pages that it is for. */
    audit->plan.page_size =
        audit->trial.reading.page_buffer ? audit->before->page_size : REPACK_CHOOSE_PAGES;
    for (guint i = 0; i < MIN(unsound->len, MOST_RECHUNKED); i++) {
        struct rechunking sound = {.dataset = unsound->pdata[i]};
        nearest_sound_chunk(sound.dataset, &audit->settings.thresholds, sound.shape);
        bool needs_data = audit->trial.copy && sound.dataset->is_filtered;
        if (*layout_name(audit->trial.map->layout, sound.dataset->name) == '/' && !needs_data)
            g_array_append_val(audit->plan.rechunkings, sound);
    }
    progress_start("Rehearsing a repack", 0);
    g_autoptr(GPtrArray) refusals = pointers_freed_by(g_free);
    audit->after = outcome_of_possible(&audit->trial, audit->plan, refusals);
    if (!audit->after || is_harmed(audit, audit->after)) {
        g_autoptr(GError) refusal = NULL;
        outcome_free(audit->after);
        g_array_set_size(audit->plan.rechunkings, 0);
        audit->after = outcome_of_plan(&audit->trial, audit->plan, &refusal);
        if (refusal)
            strings_add(warnings, "%s: cannot be repacked: %s", audit->trial.path,
                        refusal->message);
    }
    progress_end();
    if (!audit->after)
        return;
    warnings_add_all(warnings, refusals);
    audit->plan.page_size = audit->after->page_size;
    if (gains(audit))
        audit->command = plan_command(&audit->trial, audit->plan);
}

static void add_cost_row(const struct audit *audit, struct table *table, const char *name,
                         const struct outcome *outcome)
{
    struct read_cost cost = outcome_cost(&audit->trial, outcome, NULL);
    table_add_row(table, cell_text(name), cell_count(cost.reads.requests),
                  cell_bytes(cost.reads.bytes), cell_count(cost.requests.requests),
                  cell_bytes(cost.requests.bytes), cell_seconds(cost.seconds),
                  cell_bytes(outcome->size));
}

void audit_describe_remedy(const struct audit *audit, struct document *document)
{
    if (!audit->after)
        return;
    document_add_heading(document, audit->command ? "One repack for the whole file"
                                                  : "No repack is worth making");
    struct table *table = document_add_table(document, NULL, NULL);
    table_add_columns(table, {NULL, "file", 0}, {NULL, "reads", 0}, {NULL, "bytes", 0},
                      {NULL, "requests", 0}, {NULL, "fetched", 0}, {NULL, "time", 0},
                      {NULL, "size", 0});
    add_cost_row(audit, table, "as it is", audit->before);
    add_cost_row(audit, table, "repacked", audit->after);
    document_add_note(
        document, STYLE_DIM,
        "To open, list and read %s. Requests are those of fsspec's defaults for HTTP.",
        audit->dataset && !audit->read_failure ? audit->dataset_path : "nothing");
    if (audit->command)
        plan_describe(&audit->trial, audit->plan, audit->after, document);
    if (audit->faults.wants_pages && !audit->after->page_size)
        document_add_note(document, STYLE_PLAIN,
                          "Pages would not pay with this client. For one that has a page buffer "
                          "and no cache, ask `readscope hdf5 advise --page-buffer`.");
    guint rechunked = audit->command ? audit->plan.rechunkings->len : 0;
    guint kept = audit->faults.unsound_chunks->len - rechunked;
    if (kept)
        document_add_note(document, STYLE_PLAIN, "The chunks of %u dataset%s stay out of bounds.",
                          kept, plural(kept));
    if (rechunked || kept)
        document_add_note(document, STYLE_PLAIN,
                          "An audit does not know which parts are read, and a small part fetches a "
                          "whole chunk, so it changes chunks as little as it can. `readscope hdf5 "
                          "advise` fits them to your reads.");
    if (audit->command)
        document_add_code(document, audit->command);
}

static void add_cost_member(const struct audit *audit, struct document *document, const char *key,
                            const struct outcome *outcome)
{
    struct read_cost cost = outcome_cost(&audit->trial, outcome, NULL);
    document_add_object(document, key, {"reads", cell_count(cost.reads.requests)},
                        {"read_bytes", cell_bytes(cost.reads.bytes)},
                        {"requests", cell_count(cost.requests.requests)},
                        {"fetched_bytes", cell_bytes(cost.requests.bytes)},
                        {"seconds", cell_seconds(cost.seconds)},
                        {"size", cell_bytes(outcome->size)});
}

void audit_add_remedy_members(const struct audit *audit, struct document *document)
{
    add_cost_member(audit, document, "cost", audit->before);
    document_add_member(document, "command", cell_text(audit->command));
    if (audit->command)
        add_cost_member(audit, document, "predicted", audit->after);
    else
        document_add_member(document, "predicted", cell_null());
    document_add_member(document, "sampled", cell_bool(audit->command && audit->after->is_sampled));
}
