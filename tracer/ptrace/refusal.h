#pragma once

#include "tracer/ptrace/engine.h"

/* Says why the kernel would not let `target` be traced, and how to allow it. A new string. */
char *refusal_explain(const struct engine_settings *settings, pid_t target, int cause);
