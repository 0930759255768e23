/* Runs a command, or attaches to a process, and leaves a trace. */
#pragma once

#include "analyzer/formats/format.h"
#include "analyzer/record/server/server.h"
#include "analyzer/symbols/program.h"

#define DEFAULT_TRACE_NAME "readscope.trace"

/* Called as recording starts, at each interval, and as it ends. It runs outside the traced tree,
 * so its own reads are not counted. */
struct record_sampler {
    const struct format_sampler *format; /* NULL for none */
    void *context;
    double interval_seconds;
};

struct record_options {
    const char *output;
    enum engine engine;
    enum trace_load_mode loads;
    uint64_t buffer_threshold;
    bool stacks;
    double duration_seconds; /* 0 for the whole run */
    const char *job;
    struct record_sampler sampler;
    bool http;
    struct server_settings server;
    GPtrArray *local_copies; /* the start of URLs and a path, in turn; or NULL */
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

/*
 * The path of a file that comes with readscope: beside the program in a build folder, or where
 * cmake/Install.cmake puts it under the same prefix. NULL, with an error that says where it is
 * not, otherwise.
 */
char *installed_file_find(const char *name, GError **error);

bool run_id_check(const char *job, GError **error);

/* `job` if it is given; else the MPI or Slurm job, when that has several ranks; else random. */
char *run_id_choose(const char *job, char *const *environment, GError **error);
