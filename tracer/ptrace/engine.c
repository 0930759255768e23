/* The side of the engine that runs in `record`. */
#include "tracer/ptrace/engine.h"

#include "tracer/ptrace/stops.h"

/* The tracer is the command's sibling, so Yama must be told to let it in. */
void ptrace_engine_invite(void)
{
    prctl(PR_SET_PTRACER, getppid());
}

/* Returns 0 or an errno. */
static int start_tracer(struct ptrace_engine *engine, const struct engine_settings *settings,
                        pid_t target)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    pid_t tracer = fork();
    if (tracer == 0)
        tracer_main(settings, target, ends[1]);
    int cause = tracer < 0 ? errno : ECHILD;
    close(ends[1]);
    if (tracer < 0) {
        close(ends[0]);
        return cause;
    }
    *engine = (struct ptrace_engine){tracer, ends[0]};
    recv(engine->channel, &cause, sizeof cause, 0);
    return cause;
}

bool ptrace_engine_start(struct ptrace_engine *engine, const struct engine_settings *settings,
                         pid_t target, GError **error)
{
    int cause = start_tracer(engine, settings, target);
    if (!cause)
        return true;
    ptrace_engine_cancel(engine);
    g_autofree char *message = refusal_explain(settings, target, cause);
    g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(cause), message);
    return false;
}

void ptrace_engine_begin(const struct ptrace_engine *engine)
{
    send(engine->channel, "", 1, MSG_NOSIGNAL);
}

void ptrace_engine_cancel(struct ptrace_engine *engine)
{
    if (!engine->pid)
        return;
    close(engine->channel);
    waitpid(engine->pid, NULL, 0);
    engine->pid = 0;
}

void ptrace_engine_detach(const struct ptrace_engine *engine)
{
    kill(engine->pid, TRACER_SIGNAL_DETACH);
}

bool ptrace_engine_has_ended(const struct ptrace_engine *engine)
{
    siginfo_t info = {0};
    return waitid(P_PID, engine->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

struct ptrace_outcome ptrace_engine_finish(struct ptrace_engine *engine)
{
    struct tracer_farewell farewell = {.outcome.tracer_died = true};
    recv(engine->channel, &farewell, sizeof farewell, 0);
    close(engine->channel);
    if (!farewell.stays)
        waitpid(engine->pid, NULL, 0);
    engine->pid = 0;
    return farewell.outcome;
}
