/* Records a process that is already running, and leaves it running. */
#include "analyzer/record/session.h"
#include "tracer/ptrace/process/proc.h"

static bool asks_to_detach(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

static void wait_for_tracer(struct session *session)
{
    while (!ptrace_engine_has_ended(&session->tracer)) {
        siginfo_t signal;
        if (!session_wait(session, &signal))
            continue;
        if (asks_to_detach(signal.si_signo))
            ptrace_engine_detach(&session->tracer);
        relay_obey_stop(signal.si_signo);
    }
}

static bool follow(struct session *session, pid_t pid, GError **error)
{
    g_auto(GStrv) command = proc_read_strings(pid, "cmdline");
    session->settings.attaches = true;
    if (!session_begin(session, pid, command, error))
        return false;
    if (isatty(STDERR_FILENO))
        print_notice("recording process %d; Ctrl-C stops recording and leaves it running", pid);
    wait_for_tracer(session);
    struct ptrace_outcome outcome = session_finish_tracer(session);
    if (outcome.command_ended)
        session_end(session, outcome.wait_status);
    else
        session_close(session, TRACE_END_STOPPED, 0);
    return !outcome.tracer_died || fail(error, "process %d: recording was cut short", pid);
}

struct record_result record_process(const struct record_options *options, pid_t pid, GError **error)
{
    g_auto(Session) session = {0};
    bool recorded = session_prepare(&session, options, error);
    if (recorded) {
        relay_open(&session.relay);
        recorded = follow(&session, pid, error);
        relay_close(&session.relay);
    }
    return (struct record_result){recorded, recorded ? EXIT_DONE : EXIT_RECORD_FAILED, 0};
}
