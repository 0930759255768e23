/* What launching a command and attaching to a process have in common. */
#pragma once

#include "analyzer/record/journal.h"
#include "analyzer/record/relay.h"

typedef struct session {
    const struct record_options *options;
    char *id;
    char *folder;
    struct engine_settings settings;
    struct relay relay;
    struct journal journal;
    struct ptrace_engine tracer; /* its pid is 0 under the shim */
} Session;

/* Checks the options, and changes nothing on disk. Clear the session either way. */
bool session_prepare(struct session *session, const struct record_options *options, GError **error);
void session_clear(struct session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

/* Claims the trace folder, and starts a tracer of `tracee` unless that is 0. */
bool session_begin(struct session *session, pid_t tracee, char *const *command, GError **error);

/* Waits for the tracer, if there is one, to account for the command. Notes what it missed. */
struct ptrace_outcome session_finish_tracer(struct session *session);

/* Writes how recording ended, and stores what the trace will need of this machine. */
void session_close(struct session *session, enum trace_ending ending, int value);

/* Writes how the command ended, from a status as `wait` gives it. */
struct record_result session_end(struct session *session, int wait_status);

/* The absolute path of `output`, whose last part is left as it is even if it is a link. */
char *folder_locate(const char *output, GError **error);

/*
 * Creates the trace, joins one that has this id, or replaces one that has another and is no longer
 * written. Returns a descriptor that keeps other runs out until it is closed, or -1.
 */
int folder_claim(const char *folder, const char *id, GError **error);

/* This process's environment with the shim's variables added, or NULL. */
char **shim_environment(const struct engine_settings *settings, const struct program *program,
                        GError **error);
