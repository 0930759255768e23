/* Records a command from its start. It is a child of `record` under either engine. */
#include "analyzer/record/child.h"
#include "analyzer/record/session.h"

#include <sys/wait.h>
#include <unistd.h>

static const struct record_result FAILED = {.exit_code = EXIT_RECORD_FAILED};

static int wait_for_command(struct session *session, pid_t command)
{
    int status = 0;
    while (waitpid(command, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (relay_next(&session->relay, journal_sample(&session->journal), &signal)) {
            relay_forward(&session->relay, &signal, command);
            relay_obey_stop(signal.si_signo);
        }
    }
    return status;
}

static void admit_escape(struct session *session, const struct program *program)
{
    print_warning("%s %s, so the preload engine cannot see its reads; use --engine ptrace%s",
                  program->executable, program->reason,
                  program->gap == TRACE_GAP_SETUID_PROGRAM ? " as root" : "");
    trace_write_gap(&session->journal.stream, program->gap, program->executable);
}

static struct record_result supervise(struct session *session, const struct child_plan *plan,
                                      const struct program *program, GError **error)
{
    struct child child;
    if (!child_start(&child, plan, error))
        return FAILED;
    relay_watch_group(&session->relay); /* before the journal, whose lock a fork would share */
    if ((plan->ptrace && !ptrace_engine_start(&session->tracer, plan->ptrace, child.pid, error)) ||
        !session_begin(session, plan->arguments, error)) {
        ptrace_engine_cancel(&session->tracer);
        child_cancel(&child);
        return FAILED;
    }
    if (!plan->ptrace && program->gap)
        admit_escape(session, program);

    int exec_error = child_release(&child);
    int status = wait_for_command(session, child.pid);
    session_finish_tracer(session);
    struct record_result result = session_end(session, status);
    if (exec_error) {
        error_set(error, ERROR_INPUT, "%s: cannot run it: %s", plan->path, g_strerror(exec_error));
        result.recorded = false;
    }
    return result;
}

static struct record_result launch(struct session *session, char *const *command, GError **error)
{
    struct record_result result = FAILED;
    g_autofree char *path = program_find(command[0], &result.exit_code, error);
    if (!path)
        return result;
    g_autoptr(Program) program = program_inspect(path);
    if (*program->missing_interpreter) {
        error_set(error, ERROR_INPUT,
                  "%s: cannot run it: its interpreter %s is missing or not "
                  "executable",
                  path, program->missing_interpreter);
        return (struct record_result){.exit_code = EXIT_CANNOT_RUN};
    }

    enum engine asked = session->options->engine;
    bool uses_ptrace = (asked == ENGINE_AUTO ? program->engine : asked) == ENGINE_PTRACE;
    g_auto(GStrv) environment =
        uses_ptrace ? g_get_environ() : shim_environment(&session->settings, program, error);
    if (!environment)
        return FAILED;
    const struct child_plan plan = {.path = path,
                                    .arguments = command,
                                    .environment = environment,
                                    .relay = &session->relay,
                                    .ptrace = uses_ptrace ? &session->settings : NULL};
    relay_open(&session->relay);
    result = supervise(session, &plan, program, error);
    relay_close(&session->relay);
    return result;
}

struct record_result record_program(const struct record_options *options, char *const *command,
                                    GError **error)
{
    struct session session;
    struct record_result result =
        session_prepare(&session, options, error) ? launch(&session, command, error) : FAILED;
    session_clear(&session);
    return result;
}
