/* libbabeltrace2 aborts or spins on some damaged traces, so it runs in a child, behind a pipe. */
#include "analyzer/streams/ib_trace/collector.h"

#include "analyzer/base/error.h"
#include "analyzer/base/progress.h"
#include "analyzer/streams/ib_trace/ctf_decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char pipe_buffer[64 << 10];

G_NORETURN static void be_decoder(const GPtrArray *traces, int descriptor)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The library keeps every stream open, and LTTng writes one for each CPU and channel. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);

    FILE *out = fdopen(descriptor, "w");
    if (!out)
        _exit(EXIT_FAILURE);
    setvbuf(out, pipe_buffer, _IOFBF, sizeof pipe_buffer);
    ctf_decode(traces, out);
    fflush(out);
    _exit(EXIT_SUCCESS);
}

static bool read_record(FILE *in, struct ctf_record *record, GString *text)
{
    if (fread_unlocked(record, sizeof *record, 1, in) != 1)
        return false;
    g_string_set_size(text, record->text_length);
    return fread_unlocked(text->str, 1, text->len, in) == text->len;
}

static void collect(struct ib_log *log, int64_t time_ns, const GString *message)
{
    progress_update(++log->position);
    struct ib_stamp time = {time_ns, .known = time_ns >= 0 && time_ns <= SLICE_INTEGER_LIMIT};
    ib_collect_message(log, (struct slice){message->str, message->len}, time, false);
}

static bool read_records(struct ib_log *log, FILE *in, const char *folder, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (struct ctf_record record; read_record(in, &record, text);) {
        switch ((enum ctf_record_kind)record.kind) {
        case CTF_MESSAGE:
            collect(log, record.number, text);
            break;
        case CTF_FOREIGN_EVENTS:
            log->foreign_lines += record.number;
            break;
        case CTF_DISCARDED_EVENTS:
            log->discarded_events += record.number;
            break;
        case CTF_DISCARDED_PACKETS:
            log->discarded_packets += record.number;
            break;
        case CTF_ERROR:
            return fail(error, "%s: %s", folder, text->str);
        case CTF_END:
            return true;
        }
    }
    return fail(error,
                "%s: the CTF trace is damaged: libbabeltrace2 crashed on it, or got stuck for the "
                "limit of %d s",
                folder, CTF_STALL_SECONDS);
}

bool ib_log_read_ctf(struct ib_log *log, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) traces = ctf_find_traces(folder, error);
    if (!traces)
        return false;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, folder);
    pid_t decoder = fork();
    if (decoder == 0) {
        close(ends[0]);
        be_decoder(traces, ends[1]);
    }
    FILE *in = decoder > 0 ? fdopen(ends[0], "r") : NULL;
    bool ok = in || fail_errno(error, folder);
    close(ends[1]);
    if (in) {
        setvbuf(in, pipe_buffer, _IOFBF, sizeof pipe_buffer);
        log->source = folder;
        log->unit = "event";
        log->position = 0;
        progress_start("Reading events", 0);
        ok = read_records(log, in, folder, error);
        progress_end();
        fclose(in);
    } else {
        close(ends[0]);
    }
    while (decoder > 0 && waitpid(decoder, NULL, 0) < 0 && errno == EINTR)
        continue;
    return ok;
}
