/* What launching a command and attaching to a process have in common. */
#pragma once

#include "analyzer/record/journal.h"
#include "analyzer/record/relay.h"

struct session {
    const struct record_options *options;
    char *id;
    char *folder;
    struct engine_settings settings;
    struct relay relay;
    struct journal journal;
    struct ptrace_engine tracer; /* its pid is 0 under the shim */
};

/* Checks the options, and changes nothing on disk. Clear the session either way. */
bool session_prepare(struct session *session, const struct record_options *options, GError **error);
void session_clear(struct session *session);

/* Claims the trace folder, and lets the tracer, if there is one, start writing. */
bool session_begin(struct session *session, char *const *command, GError **error);

/* Waits for the tracer, if there is one, to account for the command. Notes what it missed. */
struct ptrace_outcome session_finish_tracer(struct session *session);

/* Writes how recording ended, and stores what the trace will need of this machine. */
void session_close(struct session *session, enum trace_ending ending, int value);

/* Writes how the command ended, from a status as `wait` gives it. */
struct record_result session_end(struct session *session, int wait_status);
