#pragma once

#include "analyzer/output/document.h"
#include "analyzer/streams/kernels/kernel_trace.h"

/* Adds "rows": for each kernel its launches, launch time, GPU time and skew, by GPU time. */
struct table *kernels_add_summary(struct document *document, const struct kernel_trace *trace);
