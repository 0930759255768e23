/* The tracer process, and what it says to `record`. */
#pragma once

#include "tracer/ptrace/engine.h"

/* Sent by `record`, and by the kernel when `record` dies. */
#define TRACER_SIGNAL_DETACH SIGUSR1
#define TRACER_SIGNAL_ORPHANED SIGUSR2

/*
 * On `channel` the tracer sends the errno of seizing the target, waits for a byte, and at last
 * sends this.
 */
struct tracer_farewell {
    struct ptrace_outcome outcome;
    bool stays; /* for descendants that outlive the command */
};

/* refusal.c: says why the kernel would not let `target` be traced, and how to allow it. */
char *refusal_explain(const struct engine_settings *settings, pid_t target, int cause);

_Noreturn void tracer_main(const struct engine_settings *given, pid_t pid, int to_record);
