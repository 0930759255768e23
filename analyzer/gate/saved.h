/* The readers behind measure_saved, one for each command whose JSON it takes. */
#pragma once

#include "analyzer/gate/json_figures.h"

bool read_saved_report(struct snapshot *snapshot, yajl_val root, const char *const *folds,
                       GError **error);
bool read_saved_ib_trace(struct snapshot *snapshot, yajl_val root, GError **error);
bool read_saved_kernels(struct snapshot *snapshot, yajl_val root, GError **error);
bool read_saved_spyre(struct snapshot *snapshot, yajl_val root, const char *const *folds,
                      GError **error);

/* Adds each object in the array `member`, if there is one, as a row under its "name". */
bool read_named_rows(struct snapshot *snapshot, yajl_val root, const char *member, GError **error);
