/*
 * Under `--engine auto` the shim asks for a tracer before it execs a program that it cannot enter.
 * The usher is the process that listens for that, and starts a tracer for each.
 */
#include "common/handover.h"
#include "tracer/ptrace/stops.h"

/* Whether every tracer that has ended since the last time wrote all that it had to. */
static bool reap_tracers(void)
{
    bool all_well = true;
    for (int status; waitpid(-1, &status, WNOHANG) > 0;)
        all_well &= status == 0;
    return all_well;
}

static _Noreturn void run_usher(const struct engine_settings *settings, int listener)
{
    listener = tracer_step_aside(listener, "readscope-usher");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    bool all_well = true;
    for (int channel; (channel = accept(listener, NULL, NULL)) >= 0; close(channel)) {
        all_well &= reap_tracers();
        if (handover_peer(channel) && fork() == 0)
            tracer_adopt(settings, channel);
    }
    _exit(reap_tracers() && all_well ? EXIT_SUCCESS : EXIT_FAILURE);
}

void ptrace_usher_start(struct ptrace_engine *usher, const struct engine_settings *settings)
{
    const struct sockaddr_un address = handover_address(settings->origin);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool listens = bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
                   listen(listener, SOMAXCONN) == 0;
    pid_t pid = listens ? fork() : -1;
    if (pid == 0)
        run_usher(settings, listener);
    if (pid < 0)
        close(listener);
    *usher = (struct ptrace_engine){MAX(pid, 0), listener};
}

bool ptrace_usher_finish(struct ptrace_engine *usher)
{
    int status = 0;
    if (!usher->pid)
        return true;
    shutdown(usher->channel, SHUT_RDWR);
    close(usher->channel);
    waitpid(usher->pid, &status, 0);
    usher->pid = 0;
    return status == 0;
}
