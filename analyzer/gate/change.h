/* One figure that differs between two snapshots, and ways to show such. */
#pragma once

#include "analyzer/gate/snapshot.h"
#include "analyzer/output/document.h"

/* Its strings belong to the snapshots. */
struct change {
    const char *keys[SNAPSHOT_KEY_LIMIT]; /* NULL where it covers all values of that key */
    const char *metric;
    double before, after; /* NAN where there is no such figure */
    const char *caller;   /* the line that accounts for most of it; or NULL */
    bool file_is_gone;    /* its file is nowhere in the later run, so it may be no gain */
};

struct change change_at(const struct node *node, const char *metric, double before, double after);

bool change_is_vanishing(const struct change *change);

/* What vanished, then the largest difference; among equals, the one with more keys. */
void changes_sort(GArray *changes);

/* The same place in two snapshots. One of the nodes may be NULL. */
struct node_pair {
    const struct node *before, *after;
};

static inline const struct node *pair_node(struct node_pair pair)
{
    return pair.after ? pair.after : pair.before;
}

struct change change_of(struct node_pair pair, const char *metric);

/* An array of the pairs one level down, or NULL if there are none. */
GArray *pair_children(struct node_pair pair);

/* True where only one side names a file's objects, so that they cannot be compared. */
bool pair_lacks_objects(const struct snapshot *snapshot, struct node_pair pair);

/* Such as "phase read, file a.h5, object /x", or "total". `keys` names the keys. */
char *change_place(const struct change *change, const char *const *keys);

/* Such as "+98 (+4,900%)". */
char *change_amount(const struct change *change);

/* Such as "phase read, file a.h5: reads went from 2 to 100, +98 (+4,900%), most from a.py:3". */
char *change_describe(const struct change *change, const char *const *keys);

enum style change_style(const struct change *change);

/* Adds a column for each key, then metric, before and after; and a row for each change. */
void changes_fill_table(struct table *table, const GArray *changes, const char *const *keys);

/* For a table that was filled with these. It adds no column unless one has a caller. */
void changes_add_callers(struct table *table, const GArray *changes);
