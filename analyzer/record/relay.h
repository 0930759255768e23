/* Holds the signals that reach `record` while its command runs, and passes them on. */
#pragma once

#include "analyzer/base/base.h"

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
