#include "analyzer/record/session.h"

#include "analyzer/formats/calls.h"
#include "analyzer/trace/overhead.h"
#include "common/clock.h"

/* A century: further deadlines would overflow the clock. */
static const double LONGEST_DURATION = 3e9;

/* Each rank that stores symbols opens the files of all, so a large job leaves it to a few. */
static const int STORING_RANKS = 16;

static const uint64_t BETWEEN_LOOKS_NS = 500000000;
static const int LOOKING_SHARE = 100; /* a trace may have a great many files */

bool session_prepare(struct session *session, const struct record_options *options, GError **error)
{
    *session = (struct session){.options = options};
    session->id = run_id_choose(options->job, environ, error);
    if (session->id)
        session->folder = folder_locate(options->output, error);
    uint64_t duration_ns = (uint64_t)(MIN(options->duration_seconds, LONGEST_DURATION) * 1e9);
    session->settings = (struct engine_settings){
        .folder = session->folder,
        .load_mode = options->loads,
        .buffer_threshold = options->buffer_threshold,
        .stacks = options->stacks,
        .http = options->http,
        .origin = clock_monotonic_ns(),
        .deadline_ns = options->duration_seconds > 0 ? clock_monotonic_ns() + duration_ns : 0,
    };
    if (!session->folder || !options->server.folder)
        return session->folder != NULL;
    session->server = server_new(options->server, error);
    session->settings.server_port = session->server ? server_port(session->server) : 0;
    return session->server != NULL;
}

void session_clear(struct session *session)
{
    g_clear_pointer(&session->server, server_free);
    free_all(session->id, session->folder);
}

static void admit_gap(struct session *session, const char *sentence)
{
    print_warning("%s", sentence);
    trace_write_gap(&session->journal.stream, TRACE_GAP_OTHER, sentence);
}

bool session_begin(struct session *session, pid_t tracee, char *const *command, GError **error)
{
    int claim = !tracee || ptrace_engine_start(&session->tracer, &session->settings, tracee, error)
                    ? folder_claim(session->folder, session->id, error)
                    : -1;
    bool opened = claim >= 0 && (!session->server || server_start(session->server, error)) &&
                  journal_open(&session->journal, &session->settings, session->options->sampler,
                               command, error);
    close(claim);
    if (!opened) {
        ptrace_engine_cancel(&session->tracer);
        return false;
    }
    journal_note_copies(&session->journal, session->options->local_copies);
    journal_sample(&session->journal);
    session->next_look_ns = isatty(STDERR_FILENO) ? clock_monotonic_ns() + BETWEEN_LOOKS_NS : 0;
    if (!session->tracer.pid)
        return true;
    if (session->settings.buffer_threshold)
        admit_gap(session, BUFFERS_NEED_PRELOAD);
    ptrace_engine_begin(&session->tracer);
    return true;
}

static bool tell_if_slowed(const struct session *session, uint64_t now_ns)
{
    g_autoptr(GArray) writers = trace_find_writers(session->folder, session->settings.origin);
    FOR_EACH(const struct trace_writer_state, writer, writers) {
        const struct trace_file_header *header = &writer->header;
        if (overhead_is_heavy(header->overhead_ns, now_ns - header->start.monotonic_ns)) {
            print_warning("tracing is taking over half the time of process %u; to cut that, %s",
                          header->pid, overhead_remedy(header));
            return true;
        }
    }
    return false;
}

bool session_wait(struct session *session, siginfo_t *signal)
{
    uint64_t now_ns = clock_monotonic_ns();
    if (session->next_look_ns && now_ns >= session->next_look_ns) {
        bool told = tell_if_slowed(session, now_ns);
        uint64_t pause_ns = MAX((clock_monotonic_ns() - now_ns) * LOOKING_SHARE, BETWEEN_LOOKS_NS);
        session->next_look_ns = told ? 0 : now_ns + pause_ns;
    }
    double seconds = journal_sample(&session->journal);
    double to_look = (double)(session->next_look_ns - now_ns) / 1e9;
    if (session->next_look_ns && (seconds < 0 || to_look < seconds))
        seconds = to_look;
    return relay_next(&session->relay, seconds, signal);
}

struct ptrace_outcome session_finish_tracer(struct session *session)
{
    if (!ptrace_usher_finish(&session->usher))
        admit_gap(session, "the tracer of a static child was killed or could not write here, so "
                           "that child's reads may be missing");
    if (!session->tracer.pid)
        return (struct ptrace_outcome){0};
    struct ptrace_outcome outcome = ptrace_engine_finish(&session->tracer);
    if (outcome.tracer_died)
        admit_gap(session, "the tracer was killed, so the trace ends early");
    if (outcome.lost_processes) {
        print_warning("%s: a process ran untraced, because its file could not be written here",
                      session->folder);
        trace_write_gap(&session->journal.stream, TRACE_GAP_CHILD_UNTRACED, "");
    }
    return outcome;
}

void session_close(struct session *session, enum trace_ending ending, int value)
{
    if (session->server)
        server_finish(session->server, &session->journal.stream, session->settings.deadline_ns);
    journal_close(&session->journal, ending, value);
    g_autoptr(GError) error = NULL;
    if (environment_rank(environ) < STORING_RANKS && !call_tables_store(session->folder, &error))
        print_warning("%s; a library's calls can be named only while it is unchanged",
                      error->message);
}

struct record_result session_end(struct session *session, int wait_status)
{
    int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    int value = signal ? signal : WEXITSTATUS(wait_status);
    session_close(session, signal ? TRACE_END_SIGNAL : TRACE_END_EXIT, value);
    return (struct record_result){true, signal ? 128 + signal : value, signal};
}
