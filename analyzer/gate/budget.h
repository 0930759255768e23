/* A limit on one figure: --max PHASE.KEY=N. */
#pragma once

#include "analyzer/gate/change.h"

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
