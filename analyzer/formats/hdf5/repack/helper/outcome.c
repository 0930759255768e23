#include "analyzer/formats/hdf5/repack/helper/outcome.h"

#include <setjmp.h>
#include <sys/time.h>

static int remarks;
static void (*before_failing)(void);
static const char *file_name = "";
static char *subject;
static struct failure *failure;
static jmp_buf *catcher;
static struct itimerval limit;
static double bytes_done;

/* Safe in a signal handler. The text comes in parts, which end with NULL. */
static void put_remark(char kind, const char *about, const char *const *parts)
{
    struct iovec pieces[8] = {{&kind, 1}, {(char *)about, strlen(about) + 1}};
    int count = 2;
    for (; *parts; parts++)
        pieces[count++] = (struct iovec){(char *)*parts, strlen(*parts) + !parts[1]};
    (void)!writev(remarks, pieces, count);
}

static G_GNUC_NORETURN void end_here(const char *cause)
{
    before_failing();
    put_remark(REMARK_ERROR, "",
               (const char *[]){file_name, ": ", subject, *subject ? ": " : "", cause, NULL});
    _exit(EXIT_BAD_INPUT);
}

static void end_by_signal(int number)
{
    if (number == SIGPROF)
        end_here("libhdf5 makes no progress, as on a damaged file; --timeout gives it longer");
    if (number != SIGHUP && number != SIGINT && number != SIGQUIT && number != SIGTERM)
        end_here("libhdf5 crashed, as it may on a damaged file");
    before_failing();
    raise(number);
}

void outcome_start(unsigned seconds, void (*clean_up)(void))
{
    /* What a filter plugin prints must not pass for a remark. */
    remarks = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    before_failing = clean_up;
    subject = g_strdup("");
    limit.it_value.tv_sec = seconds;

    static const int SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPROF,
                                  SIGBUS, SIGFPE, SIGILL,  SIGSEGV, SIGABRT};
    struct sigaction before, action = {.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND};
    FOR_EACH_IN(number, SIGNALS, COUNT_OF(SIGNALS))
        if (sigaction(*number, NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* nohup */
            sigaction(*number, &action, NULL);
    sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

void tell(enum remark_kind kind, const char *about, const char *format, ...)
{
    g_autofree char *text = FORMATTED(format);
    put_remark(kind, about, (const char *[]){text, NULL});
}

void turn_to_file(const char *file)
{
    file_name = file;
}

void turn_to(const char *object, const char *attribute)
{
    char *before = subject;
    subject = g_strconcat(object, attribute ? ", attribute " : NULL, attribute, NULL);
    g_free(before);
    note_progress(0);
}

const char *current_subject(void)
{
    return subject;
}

void quit(const char *format, ...)
{
    before_failing();
    progress_stop();
    tell(REMARK_ERROR, "", "%s", FORMATTED(format));
    _exit(EXIT_BAD_INPUT);
}

void give_up(const char *format, ...)
{
    failure = g_new(struct failure, 1);
    *failure = (struct failure){file_name, FORMATTED(format)};
    if (catcher)
        longjmp(*catcher, 1);
    progress_stop();
    end_here(failure->cause);
}

struct failure *attempt(void (*work)(void *), void *context)
{
    jmp_buf here, *outer = catcher;
    catcher = &here;
    if (setjmp(here) == 0)
        work(context);
    catcher = outer;
    return g_steal_pointer(&failure);
}

int64_t checked_result(int64_t result, const char *call)
{
    if (result >= 0)
        return result;
    const char *cause = libhdf5_failure();
    give_up("libhdf5 %s fails in %.*s: %s", libhdf5_version(), (int)strcspn(call, "("), call,
            cause ? cause : "it gives no reason");
}

void drop_identifiers(const hid_t *ids, size_t count)
{
    FOR_EACH_IN(id, ids, count)
        must(H5Idec_ref(*id));
}

void *allocate(uint64_t count, size_t size)
{
    void *memory = g_try_malloc0_n(MAX(count, 1), MAX(size, 1));
    if (!memory)
        give_up("no memory for %s times %s", human_count(count).text, human_size(size).text);
    return memory;
}

void begin_stage(const char *label, uint64_t bytes)
{
    bytes_done = 0;
    progress_start(label, bytes);
}

/* CPU time, so that a slow disk or a suspended job is not taken for a hang. */
void note_progress(double bytes)
{
    progress_update((uint64_t)(bytes_done += bytes));
    setitimer(ITIMER_PROF, &limit, NULL);
}

void lift_time_limit(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}
