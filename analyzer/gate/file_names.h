/* Names for files that stay the same when the work moves to another folder or machine. */
#pragma once

#include <glib.h>

/*
 * Maps each of `paths`, which must outlive the result, to a name. A file that matches one of
 * `folds`, which may be NULL, is named after that glob. Any other is named by its last component,
 * with only as many folders as tell it from its namesakes.
 */
GHashTable *portable_names(const GPtrArray *paths, const char *const *folds);

/* The name that the first matching glob gives this file, or NULL. It is a part of the glob. */
const char *folded_name(const char *path, const char *const *folds);
