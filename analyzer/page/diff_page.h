/* `diff --format html`. */
#pragma once

#include "analyzer/base/globs.h"
#include "analyzer/gate/diff.h"

/* `document` is the diff as text would have it. Sides that are traces get a chart. */
bool diff_page_write(const struct diff *diff, const struct document *document,
                     struct path_filter paths, FILE *out, GError **error);
