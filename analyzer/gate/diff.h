/* What changed between two runs: a model for any renderer, and the usual one. */
#pragma once

#include "analyzer/gate/change.h"

/* It borrows from both snapshots, whose trees hold the unchanged figures too. */
typedef struct diff {
    const struct snapshot *before, *after;
    const char *const *keys; /* those that both have */
    /* Each is an array of struct change, largest first. */
    GArray *changes; /* by file and object, or as finely as the figure is known */
    GArray *summary; /* by the first key alone, where `changes` has more keys */
    GArray *totals;
    bool complete;
    const char *unnamed_file; /* the first whose objects only one side names; or NULL */
    char *rename_hint;        /* or NULL */
    GPtrArray *warnings; /* strings, owned: what puts either side, or the comparison, in doubt */
} Diff;

/* Fails unless both measure the same kind of thing, and one's keys start with the other's. */
bool snapshots_comparable(const struct snapshot *before, const struct snapshot *after,
                          GError **error);

/* Fails where there are loads, and the two were not recorded with the same kind of --loads. */
bool snapshots_load_alike(const struct snapshot *before, const struct snapshot *after,
                          GError **error);

/* `asked` has a bit for each enum metric_asking whose metrics it takes, beyond the usual ones. */
struct diff *diff_new(const struct snapshot *before, const struct snapshot *after, unsigned asked,
                      GError **error);
void diff_free(struct diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* People see the `top` largest changes, or all for 0. */
void diff_add_to_document(struct document *document, const struct diff *diff, size_t top);
