/* Records a command from its start. It is a child of `record` under either engine. */
#include "analyzer/record/session.h"

static const struct record_result FAILED = {.exit_code = EXIT_RECORD_FAILED};

/* The command's process. It waits before exec, so that nothing runs until all else is ready. */
struct child {
    const char *path;
    char *const *arguments, *const *environment;
    bool uses_ptrace, is_refused;
    pid_t pid;
    int channel;
};

static _Noreturn void run_child(const struct child *child, const struct session *session,
                                int channel)
{
    close(child->channel);
    if (child->uses_ptrace)
        ptrace_engine_invite();
    char word = 0;
    if (send(channel, &word, 1, MSG_NOSIGNAL) != 1 || recv(channel, &word, 1, 0) != 1)
        _exit(EXIT_RECORD_FAILED);
    if (child->uses_ptrace)
        ptrace_engine_filter_calls(&session->settings);
    relay_restore_signals(&session->relay);
    execvpe(child->path, child->arguments, child->environment);
    int cause = errno;
    send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static bool start_child(struct child *child, const struct session *session, GError **error)
{
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        child->channel = ends[0];
        child->pid = fork();
    }
    if (child->pid == 0)
        run_child(child, session, ends[1]);
    if (child->pid < 0) {
        error_set(error, ERROR_INPUT, "%s: cannot start it: %s", child->path, g_strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
    if (child->pid > 0)
        recv(child->channel, &(char){0}, 1, 0);
    return child->pid > 0;
}

/* Lets it exec. Returns 0, or the errno with which that failed; the child then exits. */
static int release_child(const struct child *child)
{
    int cause = 0;
    if (send(child->channel, "", 1, MSG_NOSIGNAL) == 1)
        recv(child->channel, &cause, sizeof cause, 0);
    close(child->channel);
    return cause;
}

static int wait_for_command(struct session *session, pid_t command)
{
    int status = 0;
    while (waitpid(command, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (session_wait(session, &signal)) {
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

static struct record_result supervise(struct session *session, struct child *child,
                                      const struct program *program, GError **error)
{
    if (!start_child(child, session, error))
        return FAILED;
    relay_watch_group(&session->relay); /* before the journal, whose lock a fork would share */
    if (!child->uses_ptrace && session->options->engine == ENGINE_AUTO)
        ptrace_usher_start(&session->usher, &session->settings);
    child->is_refused =
        child->uses_ptrace &&
        !ptrace_engine_start(&session->tracer, &session->settings, child->pid, error);
    if (child->is_refused || !session_begin(session, 0, child->arguments, error)) {
        ptrace_usher_finish(&session->usher);
        close(child->channel);
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
        return FAILED;
    }
    if (!child->uses_ptrace && program->gap)
        admit_escape(session, program);

    int exec_error = release_child(child);
    int status = wait_for_command(session, child->pid);
    session_finish_tracer(session);
    struct record_result result = session_end(session, status);
    if (exec_error) {
        error_set(error, ERROR_INPUT, "%s: cannot run it: %s", child->path, g_strerror(exec_error));
        result.recorded = false;
    }
    return result;
}

static struct record_result attempt(struct session *session, struct child *child,
                                    const struct program *program, GError **error)
{
    enum executable_kind kind = program->file.kind;
    bool has_shim = !child->uses_ptrace && kind != EXECUTABLE_MUSL &&
                    kind != EXECUTABLE_OTHER_LIBC && kind != EXECUTABLE_OLD_GLIBC;
    g_auto(GStrv) environment =
        has_shim ? shim_environment(&session->settings, program, error) : g_get_environ();
    if (!environment)
        return FAILED;
    if (session->server)
        environment = server_announce(session->server, environment, has_shim);
    child->environment = environment;
    relay_open(&session->relay);
    struct record_result result = supervise(session, child, program, error);
    relay_close(&session->relay);
    child->environment = NULL;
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
                  "%s: cannot run it: its interpreter %s is missing or not executable", path,
                  program->missing_interpreter);
        return (struct record_result){.exit_code = EXIT_CANNOT_RUN};
    }

    enum engine asked = session->options->engine;
    struct child child = {path, command,
                          .uses_ptrace =
                              (asked == ENGINE_AUTO ? program->engine : asked) == ENGINE_PTRACE};
    result = attempt(session, &child, program, error);
    if (!child.is_refused || asked != ENGINE_AUTO)
        return result;
    print_warning("%s", (*error)->message);
    g_clear_error(error);
    child.uses_ptrace = false;
    return attempt(session, &child, program, error);
}

struct record_result record_program(const struct record_options *options, char *const *command,
                                    GError **error)
{
    g_auto(Session) session = {0};
    return session_prepare(&session, options, error) ? launch(&session, command, error) : FAILED;
}
