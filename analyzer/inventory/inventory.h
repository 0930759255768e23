/* Which code reads. People see `top` rows of each table; 0 is all. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/trace/selection.h"

/* Of a program or library. For a script it describes the interpreter. */
bool inventory_of_program(const char *path, size_t top, struct document *document, GError **error);

/* The code that touched each file. `selection` is what `filter` selects, and gains warnings. */
bool inventory_of_trace(struct trace_selection *selection, const struct trace_filter *filter,
                        size_t top, struct document *document, GError **error);
