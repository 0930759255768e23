/* What launching a command and attaching to a process have in common. */
#pragma once

#include "analyzer/record/record.h"
#include "tracer/ptrace/engine.h"

/* Holds the signals that reach `record` while its command runs, and passes them on. */
struct relay {
    sigset_t held;
    sigset_t former_mask;
    struct sigaction former_child_action;
    pid_t witness; /* 0 without one */
    int witness_channel;
};

/* From here on, signals wait for relay_next. */
void relay_open(struct relay *relay);

/* Puts back the signal state that `record` was started with: for the command, before exec. */
void relay_restore_signals(const struct relay *relay);

/* Needed before relay_forward can tell which signals the command has had already. */
void relay_watch_group(struct relay *relay);

/* Waits for a signal, for at most `seconds` unless that is negative. False if none came. */
bool relay_next(const struct relay *relay, double seconds, siginfo_t *signal);

void relay_forward(struct relay *relay, const siginfo_t *signal, pid_t command);

/* Stops this process, as it would have stopped had the signal not been held. */
void relay_obey_stop(int signal);

/* Drops the signals that are still held: they were meant for the command. */
void relay_close(struct relay *relay);

/* The file that `record` itself adds to a trace: the command, samples, and how it all ended. */
struct journal {
    struct trace_writer writer;
    struct trace_stream stream;
    struct record_sampler sampler;
    uint64_t next_sample_ns;
    uint64_t deadline_ns;
};

bool journal_open(struct journal *journal, const struct engine_settings *settings,
                  struct record_sampler sampler, char *const *command, GError **error);

void journal_note_copies(struct journal *journal, const GPtrArray *local_copies);

/* Takes a sample if one is due. Returns the seconds until the next, or -1 if there is none. */
double journal_sample(struct journal *journal);

void journal_close(struct journal *journal, enum trace_ending ending, int value);

typedef struct session {
    const struct record_options *options;
    char *id;
    char *folder;
    struct engine_settings settings;
    struct relay relay;
    struct journal journal;
    struct server *server;       /* or NULL */
    struct ptrace_engine tracer; /* its pid is 0 under the shim */
    struct ptrace_engine usher;  /* and this one's unless the shim may ask for tracers */
    uint64_t next_look_ns;       /* at what tracing costs, or 0 */
} Session;

/* Checks the options, and changes nothing on disk. Clear the session either way. */
bool session_prepare(struct session *session, const struct record_options *options, GError **error);
void session_clear(struct session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

/* Claims the trace folder, and starts a tracer of `tracee` unless that is 0. */
bool session_begin(struct session *session, pid_t tracee, char *const *command, GError **error);

/* Waits for a signal, and meanwhile samples and tells a terminal of a slowed run. False if none. */
bool session_wait(struct session *session, siginfo_t *signal);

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
