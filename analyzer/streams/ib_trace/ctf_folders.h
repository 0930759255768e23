/* Finds the CTF traces in an LTTng session's folder. */
#pragma once

#include <glib.h>

/* Every folder at or below `root` that has a metadata file, sorted. Fails if there is none, or if
 * a stream is shorter than its index says. */
GPtrArray *ctf_find_traces(const char *root, GError **error);
