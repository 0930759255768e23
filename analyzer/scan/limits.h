/* What bounds a scan's memory and time. The environment can change both. */
#pragma once

#include "analyzer/trace/trace.h"

/* Bytes of sorted runs that a command may hold before it spills further ones to disk. */
uint64_t scan_memory_limit(void);

/*
 * A step is work that the size of the trace does not bound: a load of a run that has to be counted
 * alone, or a further block of a layout that one event crosses.
 */
uint64_t scan_step_limit(const struct trace *trace);

/* Sets the error and gives false. */
bool fail_step_limit(GError **error, const struct trace *trace, const char *cause);
