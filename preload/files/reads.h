/* The calls that read files. */
#pragma once

#include "preload/call.h"

long reads_call(struct call *call);

/* Adds the time and the stack. */
void reads_record(struct call *call, struct trace_read read);
