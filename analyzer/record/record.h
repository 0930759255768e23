/* Runs a command, or attaches to a process, and leaves a trace. Zeroed options are the defaults. */
#pragma once

#include "analyzer/base/error.h"
#include "analyzer/symbols/program.h"
#include "common/writer/writer.h"

#define DEFAULT_TRACE_NAME "readscope.trace"

/* In the order of the choices of --loads. */
enum record_loads {
    RECORD_LOADS_FAST,
    RECORD_LOADS_STEP,
    RECORD_LOADS_PAGE,
    RECORD_LOADS_OFF,
};

/* Called as recording starts, at each interval, and as it ends. It runs outside the traced tree,
 * so its own reads are not counted. */
struct record_sampler {
    void (*sample)(void *context, struct trace_stream *stream);
    void (*finish)(void *context, struct trace_stream *stream); /* after the last sample */
    void (*free)(void *context);                                /* for whoever made it */
    void *context;
    double interval_seconds;
};

struct record_options {
    const char *output; /* NULL for DEFAULT_TRACE_NAME */
    enum engine engine;
    enum record_loads loads;
    uint64_t buffer_threshold;
    bool stacks;
    double duration_seconds; /* 0 for the whole run */
    const char *job;
    struct record_sampler sampler;
};

struct record_result {
    bool recorded; /* the trace holds this run */
    int exit_code; /* the command's, 128 more than its signal, or 125 to 127 with an error */
    int signal;    /* what killed the command, or 0 */
};

/* False, with an error that names the processor, where there is no engine for it. */
bool record_is_supported(GError **error);

/* `command` ends with NULL. Signals sent to this process meanwhile go on to the command. */
struct record_result record_program(const struct record_options *options, char *const *command,
                                    GError **error);

/* Records a running process until it ends, the duration passes, or a signal asks to stop. */
struct record_result record_process(const struct record_options *options, pid_t pid,
                                    GError **error);

/* Dies of the signal that killed the command, if one did; otherwise returns its exit code. */
int record_end_alike(struct record_result result);
