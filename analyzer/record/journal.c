#include "analyzer/record/session.h"

#include "analyzer/trace/trace.h"
#include "common/clock.h"
#include "common/secrets.h"

static const uint64_t GRACE_NS = 1000000000;

bool journal_open(struct journal *journal, const struct engine_settings *settings,
                  struct record_sampler sampler, char *const *command, GError **error)
{
    *journal = (struct journal){.sampler = sampler, .deadline_ns = settings->deadline_ns};
    const struct trace_file_header identity = {
        .pid = getpid(),
        .parent_pid = getppid(),
        .rank = environment_rank(environ),
        .role = TRACE_ROLE_RECORDER,
        .load_mode = settings->load_mode,
        .has_stacks = settings->stacks,
        .flags = engine_records_requests(settings) ? TRACE_RECORDS_REQUESTS : 0,
        .buffer_threshold = settings->buffer_threshold,
        .origin = settings->origin};
    int cause = -trace_writer_open(&journal->writer, settings->folder, &identity, NULL);
    if (cause)
        return fail(error, "%s: cannot write a trace there: %s", settings->folder,
                    g_strerror(cause));
    journal->stream.writer = &journal->writer;
    trace_stream_set_context(&journal->stream, identity.pid, identity.pid, 0);

    g_autoptr(GString) words = g_string_new(NULL);
    for (; *command; command++)
        g_string_append_len(words, *command, strlen(*command) + 1);
    if (engine_records_requests(settings))
        g_string_truncate(words, hide_secrets_of_command(words->str, words->len));
    const struct trace_command_note note = {clock_monotonic_ns()};
    trace_write_note(&journal->stream, TRACE_TAG_COMMAND, &note, sizeof note, words->str,
                     words->len);
    return true;
}

void journal_note_copies(struct journal *journal, const GPtrArray *local_copies)
{
    for (guint i = 0; local_copies && i < local_copies->len; i += 2) {
        const char *prefix = local_copies->pdata[i], *path = local_copies->pdata[i + 1];
        trace_write_note(&journal->stream, TRACE_TAG_LOCAL_COPY, prefix, strlen(prefix) + 1, path,
                         strlen(path));
    }
}

static bool is_sampling(const struct journal *journal, uint64_t now)
{
    return journal->sampler.format && (!journal->deadline_ns || now < journal->deadline_ns);
}

double journal_sample(struct journal *journal)
{
    uint64_t now = clock_monotonic_ns();
    if (!is_sampling(journal, now))
        return -1;
    if (now >= journal->next_sample_ns) {
        journal->sampler.format->sample(journal->sampler.context, &journal->stream);
        journal->next_sample_ns = now + (uint64_t)(journal->sampler.interval_seconds * 1e9);
    }
    return (double)(journal->next_sample_ns - now) / 1e9;
}

static void note_end(struct journal *journal, uint64_t time_ns, enum trace_ending ending, int value)
{
    const struct trace_end_note note = {time_ns, ending, value};
    trace_write_note(&journal->stream, TRACE_TAG_END, &note, sizeof note, NULL, 0);
}

static GArray *find_survivors(const struct journal *journal, const char *folder)
{
    GArray *pids = array_of(uint32_t);
    g_autoptr(GArray) writers = trace_find_writers(folder, journal->writer.header->origin);
    FOR_EACH(const struct trace_writer_state, state, writers)
        if (state->header.role != TRACE_ROLE_RECORDER)
            g_array_append_val(pids, state->running_pid);
    return pids;
}

/* Helpers such as Python's resource tracker end a moment after the command, and are waited for. */
static void note_survivors(struct journal *journal, const char *folder)
{
    g_autoptr(GArray) pids = find_survivors(journal, folder);
    uint64_t start_ns = clock_monotonic_ns();
    for (gulong pause_us = 1000; pids->len && clock_monotonic_ns() - start_ns < GRACE_NS;
         pause_us = MIN(2 * pause_us, 50000)) {
        g_usleep(pause_us);
        g_array_unref(pids);
        pids = find_survivors(journal, folder);
    }
    struct stat status = {0};
    stat(folder, &status);
    for (unsigned i = 0; i < pids->len; i++) {
        const struct trace_survivor_note note = {g_array_index(pids, uint32_t, i), status.st_ino};
        trace_write_note(&journal->stream, TRACE_TAG_SURVIVOR, &note, sizeof note, NULL, 0);
    }
    if (pids->len)
        print_warning("%s: the command left a process running; the trace is incomplete until that "
                      "has ended",
                      folder);
}

void journal_close(struct journal *journal, enum trace_ending ending, int value)
{
    if (is_sampling(journal, clock_monotonic_ns()))
        journal->sampler.format->sample(journal->sampler.context, &journal->stream);
    if (journal->sampler.format)
        journal->sampler.format->finish(journal->sampler.context, &journal->stream);
    uint64_t now = clock_monotonic_ns();
    g_autofree char *folder = g_path_get_dirname(journal->writer.path);
    note_survivors(journal, folder);
    const struct trace_census_note census = {trace_count_files(folder)};
    trace_write_note(&journal->stream, TRACE_TAG_CENSUS, &census, sizeof census, NULL, 0);
    if (journal->deadline_ns && now > journal->deadline_ns && ending != TRACE_END_STOPPED)
        note_end(journal, journal->deadline_ns, TRACE_END_STOPPED, 0);
    note_end(journal, now, ending, value);
    if (journal->writer.header->lost_events)
        print_warning("%s: no room to finish the trace", journal->writer.path);
    trace_stream_close(&journal->stream);
    trace_writer_close(&journal->writer);
}
