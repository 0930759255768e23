/* The command's process. It waits before exec, so that nothing runs until all else is ready. */
#pragma once

#include "analyzer/base/error.h"
#include "analyzer/record/relay.h"
#include "tracer/ptrace/engine.h"

struct child_plan {
    const char *path;
    char *const *arguments;
    char *const *environment;
    const struct relay *relay;
    const struct engine_settings *ptrace; /* NULL under the shim */
};

struct child {
    pid_t pid;
    int channel;
};

bool child_start(struct child *child, const struct child_plan *plan, GError **error);

/* Lets it exec. Returns 0, or the errno with which that failed; the child then exits. */
int child_release(struct child *child);

/* Ends a child that was never released. */
void child_cancel(struct child *child);
