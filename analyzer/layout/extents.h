/* A layout from lines of "offset size". */
#pragma once

#include "analyzer/input/input.h"
#include "analyzer/layout/layout.h"

/* The ranges are raw data, and all other bytes are metadata. Ranges may overlap and be unsorted. */
struct layout *layout_from_extents(struct input *input, GError **error);

/* `path` may be "-". */
struct layout *layout_read_extents(const char *path, GError **error);
