/* The instructions of a trace that ran most often, disassembled. */
#pragma once

#include "analyzer/inventory/touches.h"
#include "analyzer/output/document.h"

/* A load stands for itself and a read for its call out of the program. `top` may be 0, for all. */
void hottest_describe(struct touches *touches, const struct trace *trace, size_t top,
                      struct document *document);
