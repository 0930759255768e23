/* libbabeltrace2 aborts or spins on some damaged traces, so it runs in a child, behind a pipe. */
#include "analyzer/streams/ib_trace/reading.h"

G_NORETURN static void be_decoder(const GPtrArray *traces, FILE *out, struct ctf_outcome *outcome)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The library keeps every stream open, and LTTng writes one for each CPU and channel. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    ctf_decode(traces, out, outcome);
}

static void read_records(struct ib_log *log, FILE *in)
{
    g_autoptr(GString) text = g_string_new(NULL);
    progress_start("Reading events", 0);
    for (struct ctf_record record; fread_unlocked(&record, sizeof record, 1, in) == 1;) {
        g_string_truncate(g_string_set_size(text, record.text_length + LINE_PADDING),
                          record.text_length);
        if (fread_unlocked(text->str, 1, text->len, in) != text->len)
            break;
        progress_update(++log->position);
        struct ib_stamp time = {record.unix_ns, .known = record.unix_ns >= 0 &&
                                                         record.unix_ns <= SLICE_INTEGER_LIMIT};
        ib_collect_message(log, (struct slice){text->str, text->len}, time, false);
    }
    progress_end();
}

bool ib_log_read_ctf(struct ib_log *log, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) traces = ctf_find_traces(folder, error);
    if (!traces)
        return false;
    static struct ctf_outcome *outcome; /* shared with each child */
    static char buffer[64 << 10];
    if (!outcome)
        outcome =
            mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ends[2];
    if (outcome == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, folder);
    *outcome = (struct ctf_outcome){0};
    g_snprintf(outcome->fault, sizeof outcome->fault,
               "the CTF trace is damaged: libbabeltrace2 crashed on it, or got stuck for the "
               "limit of %d s",
               CTF_STALL_SECONDS);
    pid_t decoder = fork();
    bool is_child = decoder == 0;
    close(ends[!is_child]);
    FILE *stream = decoder < 0 ? NULL : fdopen(ends[is_child], is_child ? "w" : "r");
    if (!stream && is_child)
        _exit(EXIT_FAILURE);
    if (!stream)
        return fail_errno(error, folder);
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    if (is_child)
        be_decoder(traces, stream, outcome);

    log->source = folder;
    log->unit = "event";
    log->position = 0;
    read_records(log, stream);
    fclose(stream);
    waitpid(decoder, NULL, 0);
    log->foreign_lines += outcome->foreign_events;
    log->discarded_events += outcome->discarded_events;
    log->discarded_packets += outcome->discarded_packets;
    return !*outcome->fault || fail(error, "%s: %s", folder, outcome->fault);
}
