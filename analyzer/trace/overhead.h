/* When the cost of tracing is worth a warning, and what cuts it. */
#pragma once

#include "analyzer/trace/trace.h"

bool overhead_is_heavy(uint64_t overhead_ns, uint64_t run_ns);

/* For the process that writes this file. */
const char *overhead_remedy(const struct trace_file_header *header);
