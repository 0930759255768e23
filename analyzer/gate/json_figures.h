/* What baselines and saved results share: lists of names, and objects that hold figures. */
#pragma once

#include "analyzer/gate/snapshot.h"
#include "analyzer/input/json.h"

/* Far above any real figure, and low enough that no sum of them is infinite. */
#define FIGURE_LIMIT 1e30

/*
 * The strings of an array, borrowed, and then NULL. Returns NULL for any other value, or for more
 * than SNAPSHOT_METRIC_LIMIT of them. Free it with g_free.
 */
const char **json_strings(yajl_val array);

/* Adds each member that is a number to the node's figures. */
bool json_add_figures(struct snapshot *snapshot, struct node *node, yajl_val object,
                      GError **error);
