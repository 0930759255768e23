/* The inventory of a trace: how much code touches each file's bytes, and which. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/trace/selection.h"

/* `selection` is what `filter` selects, and gains warnings. People see `top` rows; 0 is all. */
bool inventory_of_trace(struct trace_selection *selection, const struct trace_filter *filter,
                        size_t top, struct document *document, GError **error);
