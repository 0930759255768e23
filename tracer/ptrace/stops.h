/* Decides what each stop of a task means. */
#pragma once

#include "tracer/ptrace/process/waiting.h"

void stops_handle(const struct engine_settings *settings, struct report_of_task report);

/* Whether a new task has stopped that its parent has yet to report. */
bool stops_await_parent(void);
