/* http and https URLs, as names of files. */
#pragma once

#include "analyzer/base/base.h"

/* By its scheme alone. */
bool is_url(const char *text);

/* Without its secrets: user, password, query and fragment. It lasts. A path is given as it is. */
const char *url_name(const char *url);

/* The URL of `name` in the folder that `url` is, with the same query. A new string. */
char *url_child(const char *url, const char *name);
