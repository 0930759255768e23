#include "preload/shim.h"

#include "common/settings.h"

struct session session;

/* The program's standard error is its own, so this is only for a trace that cannot start. */
static void complain(const char *subject, const char *problem)
{
    char message[PATH_MAX + 200];
    text_format(message, sizeof message, "readscope: %s: %s; this program runs untraced\n", subject,
                problem);
    raw_syscall(SYS_write, 2, message, strlen(message));
}

static const char *describe_error(int error)
{
    if (error == -ENOTEMPTY || error == -ENOTDIR || error == -ELOOP)
        return "holds something other than a trace";
    return strerror(-error);
}

static bool read_number(char *const *environment, const char *name, uint64_t *number)
{
    const char *value = environment_get(environment, name), *rest;
    if (!value || !*value || ((rest = text_parse_number(value, number)) && !*rest))
        return true;
    complain(name, "must be a whole number");
    return false;
}

static bool read_load_mode(char *const *environment)
{
    const char *value = environment_get(environment, ENV_LOADS);
    session.load_mode = TRACE_LOADS_FAST;
    if (!value || !*value)
        return true;
    for (int mode = TRACE_LOADS_OFF; mode <= TRACE_LOADS_AUTO; mode++) {
        if (strcmp(value, load_mode_name(mode)) == 0) {
            session.load_mode = mode;
            return true;
        }
    }
    complain(ENV_LOADS, "must be fast, step, page, off or auto");
    return false;
}

static bool read_settings(char *const *environment, const char *output)
{
    uint64_t stacks = 0, http = 0;
    session.deadline_ns = UINT64_MAX;
    session.rank = environment_rank(environment);
    if (!path_make_absolute(output, session.folder)) {
        complain(output, "the path is too long");
        return false;
    }
    bool valid = read_load_mode(environment) && read_number(environment, ENV_STACKS, &stacks) &&
                 read_number(environment, ENV_HTTP, &http) &&
                 read_number(environment, ENV_BUFFERS, &session.buffer_threshold) &&
                 read_number(environment, ENV_BARRED, &session.sandbox_bars) &&
                 read_number(environment, ENV_ORIGIN, &session.origin) &&
                 read_number(environment, ENV_DEADLINE, &session.deadline_ns);
    session.whole_stacks = stacks;
    session.records_http = http;
    text_format(session.server, sizeof session.server, "%s",
                environment_get(environment, ENV_SERVER) ?: "");
    const char *colon = text_parse_number(session.server, &session.server_port);
    session.server_claims = colon && *colon ? colon + 1 : "";
    barred_uses = session.sandbox_bars;
    const char *globs = environment_get(environment, ENV_WATCH);
    text_format(watched_globs, sizeof watched_globs, "%s", globs ? globs : "");
    return valid;
}

static int open_file(uint32_t parent_pid, bool forked)
{
    struct trace_file_header identity = {
        .pid = main_process.pid,
        .parent_pid = parent_pid,
        .rank = session.rank,
        .role = TRACE_ROLE_PRELOAD,
        .load_mode = session.load_mode,
        .has_stacks = session.whole_stacks,
        .buffer_threshold = session.buffer_threshold,
        .origin = session.origin,
        .deadline_ns = session.deadline_ns == UINT64_MAX ? 0 : session.deadline_ns,
        .start_phase = main_process.phase};
    identity.flags |= session_records_requests() ? TRACE_RECORDS_REQUESTS : 0;
    return trace_writer_open(&session.writer, session.folder, &identity,
                             forked ? &session.writer : NULL);
}

bool session_start(char **environment)
{
    const char *output = environment_get(environment, ENV_OUTPUT);
    if (!output || !*output || !read_settings(environment, output))
        return false;
    environment_hide_shim(environment);
    if (clock_monotonic_ns() >= session.deadline_ns)
        return false;

    main_process.pid = raw_syscall(SYS_getpid);
    int error = trace_folder_ensure(session.folder, NULL);
    if (!error)
        error = open_file(raw_syscall(SYS_getppid), false);
    if (error)
        complain(session.folder, describe_error(error));
    session.recording = !error;
    return session.recording;
}

struct child_file {
    uint32_t parent_pid;
    int error;
};

static void open_child_file(void *argument)
{
    struct child_file *file = argument;
    file->error = open_file(file->parent_pid, true);
}

void session_continue_in_child(uint32_t parent_pid)
{
    struct child_file file = {parent_pid, 0};
    session.recording &= !(barred_uses & USE_FORK); /* the parent has said so */
    if (session.recording) /* the stack that forked may be a small one, as a crash handler's is */
        host_on_work_stack(open_child_file, &file);
    if (file.error == -EMFILE)
        host_with_own_descriptors(open_child_file, &file);
    if (!file.error)
        return;
    trace_writer_flag_gap(&session.writer, TRACE_GAP_CHILD_UNTRACED);
    session.recording = false;
}

void session_note_gap(struct thread *thread, enum trace_gap gap, const char *detail)
{
    static uint64_t last; /* one may come with every call */
    struct trace_stream *stream = thread_stream(thread);
    uint64_t hash = text_hash(gap + 1, detail);
    if (stream && __atomic_exchange_n(&last, hash, __ATOMIC_RELAXED) != hash)
        trace_write_gap(stream, gap, detail);
}

uint8_t *session_note_end(struct thread *thread, enum trace_ending ending, int32_t value)
{
    struct trace_stream *stream = thread_stream(thread);
    struct trace_end_note note = {thread_time_ns(thread), ending, value};
    return stream ? trace_write_note(stream, TRACE_TAG_END, &note, sizeof note, NULL, 0) : NULL;
}

void session_check_deadline(struct thread *thread)
{
    static bool stopping;
    if (session.deadline_ns == UINT64_MAX || !session.recording ||
        thread_time_ns(thread) < session.deadline_ns ||
        __atomic_exchange_n(&stopping, true, __ATOMIC_ACQ_REL))
        return;
    session_note_end(thread, TRACE_END_STOPPED, 0);
    session.recording = false;
    loads_phase_changed();
    guards_stop(NULL);
}
