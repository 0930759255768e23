#pragma once

#include "analyzer/symbols/symbolizer.h"

/* A stack as a JSON array of frames, innermost first, inlined ones included. A new string. */
char *stack_json(struct symbolizer *symbolizer, const struct trace *trace, uint32_t stack);
