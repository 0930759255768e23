/* The readers behind measure_saved, one for each command whose JSON it takes. */
#pragma once

#include "analyzer/gate/snapshot.h"
#include "analyzer/input/json.h"

bool read_saved_report(struct snapshot *snapshot, json_t *root, const char *const *folds,
                       GError **error);
bool read_saved_ib_trace(struct snapshot *snapshot, json_t *root, GError **error);
bool read_saved_kernels(struct snapshot *snapshot, json_t *root, GError **error);
bool read_saved_devices(struct snapshot *snapshot, json_t *root, const char *const *folds,
                        GError **error);

/* Adds each member that is a number to the node's figures. Baselines have such objects too. */
bool read_figures(struct snapshot *snapshot, struct node *node, json_t *object, GError **error);

/* Adds each object in the array `member`, if there is one, as a row under its "name". */
bool read_named_rows(struct snapshot *snapshot, json_t *root, const char *member, GError **error);
