#include "analyzer/record/session.h"

static const struct timespec AT_ONCE = {0};

void relay_open(struct relay *relay)
{
    *relay = (struct relay){0};
    sigfillset(&relay->held);
    sigprocmask(SIG_BLOCK, &relay->held, &relay->former_mask);
    /* While SIGCHLD is ignored, the kernel throws exit statuses away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &relay->former_child_action);
}

void relay_restore_signals(const struct relay *relay)
{
    sigaction(SIGCHLD, &relay->former_child_action, NULL);
    sigprocmask(SIG_SETMASK, &relay->former_mask, NULL);
}

static sigset_t only(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

/*
 * A signal to the process group, such as Ctrl-C, reaches the command by itself, and must not reach
 * it twice. Nothing in the signal tells how it was addressed, so an idle member of the group says
 * whether it got one too.
 */
static _Noreturn void run_witness(int channel)
{
    prctl(PR_SET_NAME, "signal-witness");
    descriptors_close_all_but(channel);
    for (int signal; recv(channel, &signal, sizeof signal, 0) == sizeof signal;) {
        sigset_t set = only(signal);
        bool got_it = sigtimedwait(&set, NULL, &AT_ONCE) == signal;
        send(channel, &got_it, sizeof got_it, MSG_NOSIGNAL);
    }
    _exit(0);
}

void relay_watch_group(struct relay *relay)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t witness = fork();
    if (witness == 0)
        run_witness(ends[1]);
    close(ends[1]);
    if (witness < 0) {
        close(ends[0]);
        return;
    }
    const struct timeval patience = {.tv_sec = 2};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    relay->witness = witness;
    relay->witness_channel = ends[0];
}

static void dismiss_witness(struct relay *relay)
{
    if (!relay->witness)
        return;
    close(relay->witness_channel);
    kill(relay->witness, SIGKILL);
    waitpid(relay->witness, NULL, 0);
    relay->witness = 0;
}

static bool went_to_group(struct relay *relay, const siginfo_t *signal)
{
    bool got_it;
    if (relay->witness &&
        send(relay->witness_channel, &signal->si_signo, sizeof(int), MSG_NOSIGNAL) > 0 &&
        recv(relay->witness_channel, &got_it, sizeof got_it, 0) > 0)
        return got_it;
    dismiss_witness(relay);
    return signal->si_code == SI_KERNEL;
}

bool relay_next(const struct relay *relay, double seconds, siginfo_t *signal)
{
    struct timespec limit = {.tv_sec = (time_t)seconds};
    limit.tv_nsec = (long)((seconds - (double)limit.tv_sec) * 1e9);
    return sigtimedwait(&relay->held, signal, seconds < 0 ? NULL : &limit) > 0;
}

void relay_forward(struct relay *relay, const siginfo_t *signal, pid_t command)
{
    if (signal->si_signo == SIGCHLD)
        return;
    if (went_to_group(relay, signal) && getpgid(command) == getpgrp())
        return;
    if (signal->si_code <= SI_USER && (signal->si_pid == command || signal->si_pid == getpid()))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(command, signal->si_signo, signal->si_value);
    else
        kill(command, signal->si_signo);
}

void relay_obey_stop(int signal)
{
    if (signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU)
        return;
    sigset_t set = only(signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

void relay_close(struct relay *relay)
{
    dismiss_witness(relay);
    while (sigtimedwait(&relay->held, NULL, &AT_ONCE) > 0) {
    }
    relay_restore_signals(relay);
}
