/* Whether a run keeps to its baseline and its budgets, and where it does not. */
#pragma once

#include "analyzer/gate/change.h"
#include "analyzer/gate/measure.h"

/* A limit on one figure: --max PHASE[@FILE].KEY=N. */
struct budget {
    const char *text; /* borrowed */
    char *row, *metric;
    double limit;
};

/* Returns an array of struct budget. `texts` ends with NULL, and must outlive the array. */
GArray *budgets_parse(const char *const *texts, GError **error);

/* A budget held against one phase of a snapshot, from which it borrows. */
struct spending {
    char *name; /* PHASE[@FILE].KEY */
    const struct snapshot *snapshot;
    struct change change;  /* `before` is the limit */
    struct change largest; /* the place, there or below, that spent the most */
};

/* A new sentence, for one that exceeds its budget. */
char *spending_describe(const struct spending *spending, const char *const *keys);

static inline bool spending_exceeds(const struct spending *spending)
{
    return spending->change.after > spending->change.before;
}

/* The run, counted again for the budgets that name files or lookups. */
struct recount {
    const char *globs[2]; /* one, or none; and then NULL */
    struct measuring how;
    struct snapshot *snapshot;
};

/* How far a metric may grow, as a fraction. */
struct tolerance {
    char *metric; /* NULL for all that have none of their own */
    double fraction;
};

/* Returns an array of struct tolerance, from texts such as "5%" and "loads=20%". */
GArray *tolerances_parse(const char *const *texts, GError **error);

/* It borrows from the snapshots and the budgets. */
typedef struct verdict {
    const struct snapshot *run;
    const struct snapshot *baseline; /* or NULL */
    GArray *breaches;                /* struct change: growth, and what vanished */
    GArray *improvements;            /* struct change */
    GArray *spendings;               /* struct spending: one for each budget */
    GPtrArray *warnings;             /* strings, owned */
    GPtrArray *recounts;
    bool is_partial; /* the run may lack phases */
    bool is_running;
} Verdict;

/*
 * Fails for a run that cannot be judged: it is incomplete, or its command failed. One that is still
 * running is judged by what there is, though it cannot pass if that is incomplete; and there a file
 * without its layout is gated as a whole.
 */
struct verdict *verdict_new(const struct snapshot *run, bool is_running, GError **error);
void verdict_free(struct verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

/* Fails for a phase or figure that the run does not have. `how` is as it was measured. */
bool verdict_apply_budgets(struct verdict *verdict, const GArray *budgets,
                           const struct measuring *how, GError **error);

bool check_measured_alike(const struct snapshot *baseline, const struct snapshot *run,
                          const GPtrArray *metrics, GError **error);

/* Fails if the baseline, which may be the run itself, rests on a layout that the run lacks. */
bool check_layouts_for_baseline(const struct snapshot *run, const struct snapshot *baseline,
                                const GPtrArray *metrics, GError **error);

/* Fails if the two were not measured alike. `metrics` is an array of the names to gate. */
bool verdict_apply_baseline(struct verdict *verdict, const struct snapshot *baseline,
                            const GPtrArray *metrics, const GArray *tolerances, GError **error);

/* A part of that, for growth.c. */
void verdict_find_vanished(struct verdict *verdict);

/* Breaches of the baseline, and budgets exceeded. */
unsigned verdict_breach_count(const struct verdict *verdict);

static inline bool verdict_passes(const struct verdict *verdict)
{
    return !verdict_breach_count(verdict) && !verdict->run->incomplete;
}

struct update {
    const char *path;
    struct snapshot *run;       /* the verdict's; a partial one is completed */
    const struct snapshot *old; /* or NULL */
    struct baseline_settings *settings;
    const char *const *asked_metrics;
};

bool verdict_update_baseline(const struct verdict *verdict, struct update update, GError **error);

/* `updated` is the baseline that was just written, or NULL. */
void verdict_add_to_document(struct document *document, const struct verdict *verdict,
                             const char *updated);

/* JUnit XML: a test for the total, for each phase and for each budget. */
GString *verdict_as_junit(const struct verdict *verdict);

/* One test in error, for a run that could not be judged. */
GString *error_as_junit(const char *message);
