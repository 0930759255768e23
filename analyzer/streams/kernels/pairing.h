#pragma once

#include "analyzer/streams/kernels/kernel_trace.h"

/*
 * Joins the calls and executions that share a pairing key, and appends the result to `runs`.
 * All three hold struct kernel_run; the first two get sorted.
 */
void kernel_runs_pair(GArray *calls, GArray *executions, enum kernel_format format, GArray *runs);
