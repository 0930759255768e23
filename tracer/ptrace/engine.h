/*
 * The ptrace engine, as `record` sees it. The tracer is a process of its own, in its own session,
 * so it can outlive `record` and no signal from the terminal reaches it.
 */
#pragma once

#include "tracer/ptrace/process/settings.h"

#include <glib.h>

struct ptrace_engine {
    pid_t pid;
    int channel;
};

struct ptrace_outcome {
    bool tracer_died;
    bool lost_processes; /* for some, no trace file could be created */
    bool command_ended;
    int wait_status;
};

/* The command's process calls the first before it is seized, and the second just before exec. */
void ptrace_engine_invite(void);
void ptrace_engine_filter_calls(const struct engine_settings *settings);

/* Seizes the process. Nothing is written, and it is not disturbed, until ptrace_engine_begin. */
bool ptrace_engine_start(struct ptrace_engine *engine, const struct engine_settings *settings,
                         pid_t target, GError **error);
void ptrace_engine_begin(const struct ptrace_engine *engine);

/* In place of ptrace_engine_begin. Does nothing to an engine that is zeroed or failed to start. */
void ptrace_engine_cancel(struct ptrace_engine *engine);

/* Asks the tracer to leave the processes that it attached to, and to end. */
void ptrace_engine_detach(const struct ptrace_engine *engine);
bool ptrace_engine_has_ended(const struct ptrace_engine *engine);

/* Waits until the command's end is in the trace. The tracer stays while any descendant lives. */
struct ptrace_outcome ptrace_engine_finish(struct ptrace_engine *engine);

/* Offers tracers to the shim. If that cannot be done, the shim says what it misses. */
void ptrace_usher_start(struct ptrace_engine *usher, const struct engine_settings *settings);

/* Tracers that are at work go on. False if one was killed, or could not write a trace file. */
bool ptrace_usher_finish(struct ptrace_engine *usher);

#define BUFFERS_NEED_PRELOAD                                                                       \
    "the ptrace engine does not serve --buffers, so loads from copies in memory are missing; "     \
    "that needs --engine preload"
