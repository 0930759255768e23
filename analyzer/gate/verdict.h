/* Whether a run keeps to its baseline and its budgets, and where it does not. */
#pragma once

#include "analyzer/gate/change.h"

/* A limit on one figure: --max PHASE.KEY=N. */
struct budget {
    const char *text; /* borrowed */
    char *row, *metric;
    double limit;
};

/* Returns an array of struct budget. `texts` ends with NULL, and must outlive the array. */
GArray *budgets_parse(const char *const *texts, GError **error);

/* A budget held against a snapshot, from which it borrows. */
struct spending {
    const struct budget *budget;
    struct change change;  /* `before` is the limit */
    struct change largest; /* the place below that spent the most; its metric is NULL if none */
};

/* Fails for a phase or figure that the snapshot does not have. */
bool budget_measure(const struct budget *budget, const struct snapshot *snapshot,
                    struct spending *spending, GError **error);

static inline bool spending_exceeds(const struct spending *spending)
{
    return spending->change.after > spending->change.before;
}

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
} Verdict;

/* Fails for a run that cannot be judged: it is incomplete, or its command failed. */
struct verdict *verdict_new(const struct snapshot *run, GError **error);
void verdict_free(struct verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

bool verdict_apply_budgets(struct verdict *verdict, const GArray *budgets, GError **error);

/* Fails if the baseline, which may be the run itself, rests on a layout that the run lacks. */
bool check_layouts_for_baseline(const struct snapshot *run, const struct snapshot *baseline,
                                const GPtrArray *metrics, GError **error);

/* Fails if the two were not measured alike. `metrics` is an array of the names to gate. */
bool verdict_apply_baseline(struct verdict *verdict, const struct snapshot *baseline,
                            const GPtrArray *metrics, const GArray *tolerances, GError **error);

/* Breaches of the baseline, and budgets exceeded. */
unsigned verdict_breach_count(const struct verdict *verdict);

/* `updated` is the baseline that was just written, or NULL. */
void verdict_add_to_document(struct document *document, const struct verdict *verdict,
                             const char *updated);

/* JUnit XML: a test for the total, for each phase and for each budget. */
GString *verdict_as_junit(const struct verdict *verdict);

/* One test in error, for a run that could not be judged. */
GString *error_as_junit(const char *message);
