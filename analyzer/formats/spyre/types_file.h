#pragma once

#include "analyzer/formats/spyre/types.h"
#include "analyzer/input/input.h"

/* Reads the section_types.json of IBM's spyremetrics library. */
struct spyre_types *spyre_types_read(struct input *input, GError **error);
