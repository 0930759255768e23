/* A verdict for people, for scripts, and for CI servers. */
#pragma once

#include "analyzer/gate/verdict.h"

/* `updated` is the baseline that was just written, or NULL. */
void verdict_add_to_document(struct document *document, const struct verdict *verdict,
                             const char *updated);

/* JUnit XML: a test for the total, for each phase and for each budget. */
GString *verdict_as_junit(const struct verdict *verdict);

/* One test in error, for a run that could not be judged. */
GString *error_as_junit(const char *message);
