/* Makes a folder this run's trace. Any number of ranks, on any hosts, may do so at once. */
#pragma once

#include "analyzer/base/error.h"

/* The absolute path of `output`, whose last part is left as it is even if it is a link. */
char *folder_locate(const char *output, GError **error);

/*
 * Creates the trace, joins one that has this id, or replaces one that has another and is no longer
 * written. Returns a descriptor that keeps other runs out until it is closed, or -1.
 */
int folder_claim(const char *folder, const char *id, GError **error);
