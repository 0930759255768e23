#include "tracer/ptrace/stops.h"

#include <sys/time.h>

static const int WAKE_AGAIN_MICROSECONDS = 10000;

static const struct engine_settings *settings;
static pid_t target;
static int channel; /* -1 once the farewell is sent */
static struct ptrace_outcome outcome;
static bool leaving;
static volatile sig_atomic_t signalled, asked_to_leave, orphaned;

/* The signal may come just before the tracer waits, so a timer keeps waking it. */
static void on_signal(int signal)
{
    const struct timeval soon = {.tv_usec = WAKE_AGAIN_MICROSECONDS};
    signalled = true;
    if (signal == TRACER_SIGNAL_ORPHANED)
        orphaned = true;
    else if (signal != SIGALRM)
        asked_to_leave = true;
    raw_syscall(SYS_setitimer, ITIMER_REAL, &((struct itimerval){soon, soon}), NULL);
}

static void wake_at(uint64_t deadline_ns)
{
    uint64_t now = now_ns();
    uint64_t microseconds =
        deadline_ns > now ? (deadline_ns - now) / 1000 + 1 : WAKE_AGAIN_MICROSECONDS;
    const struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void catch_signals(void)
{
    static const int HEEDED[] = {
        SIGTERM, SIGINT, SIGHUP, SIGQUIT, TRACER_SIGNAL_DETACH, SIGALRM, TRACER_SIGNAL_ORPHANED};
    sigset_t wanted;
    sigemptyset(&wanted);
    for (size_t i = 0; i < G_N_ELEMENTS(HEEDED); i++) {
        bool is_caught = tracer_may_leave(settings) || HEEDED[i] == SIGALRM ||
                         HEEDED[i] == TRACER_SIGNAL_ORPHANED;
        /* Whatever was sent to record's process group before setsid is not for the tracer. */
        signal(HEEDED[i], SIG_IGN);
        sigaction(HEEDED[i], &(struct sigaction){.sa_handler = is_caught ? on_signal : SIG_DFL},
                  NULL);
        sigaddset(&wanted, HEEDED[i]);
    }
    sigprocmask(SIG_UNBLOCK, &wanted, NULL);
}

int tracer_step_aside(int kept, const char *name)
{
    setsid();
    prctl(PR_SET_NAME, name);
    kept = fcntl(kept, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    descriptors_close_all_but(kept);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        open("/dev/null", O_RDWR);
    if (chdir("/") != 0)
        _exit(EXIT_FAILURE);
    return kept;
}

long tracer_options(const struct engine_settings *given)
{
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
    /* With the filter but no tracer, the program's calls would fail with ENOSYS. */
    return tracer_may_leave(given) ? options : options | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL;
}

static bool seize(pid_t tid)
{
    return ptrace(PTRACE_SEIZE, tid, 0, tracer_options(settings)) == 0;
}

/* Returns whether it found any that was new. Those started by a seized thread report themselves. */
static bool seize_threads(struct task *leader)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", leader->tid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    bool found = false;
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        pid_t tid = strtol(name, NULL, 10);
        if (!task_find(tid) && seize(tid)) {
            task_new(tid, g_rc_box_acquire(leader->process), g_rc_box_acquire(leader->space),
                     g_hash_table_ref(leader->files));
            found = true;
        }
    }
    return found;
}

/* Returns 0 or an errno. */
static int seize_target(pid_t pid)
{
    target = proc_status_number(pid, "Tgid") ?: pid;
    int cause = seize(target) ? 0 : errno;
    struct task *leader = family_found(settings, target);
    while (settings->attaches && seize_threads(leader)) {
    }
    if (!cause || task_count() == 1)
        return cause;
    /* The leader has exited, and left its threads to run on. */
    task_free(leader);
    return 0;
}

static void begin_attached(void)
{
    g_autoptr(GList) tasks = task_list();
    struct task *task = tasks->data;
    family_introduce(task);
    gather_start(task->space, GATHERING_TO_ATTACH);
}

static void leave(void)
{
    leaving = true;
    g_autoptr(GList) tasks = task_list();
    for (GList *link = tasks; link; link = link->next) {
        struct space *space = ((struct task *)link->data)->space;
        if (space->gathering != GATHERING_TO_DETACH)
            gather_start(space, GATHERING_TO_DETACH);
    }
}

static void say_farewell(bool stays)
{
    if (channel < 0)
        return;
    stays_copy_records();
    outcome.lost_processes = spaces_were_lost;
    const struct tracer_farewell farewell = {outcome, stays};
    send(channel, &farewell, sizeof farewell, MSG_NOSIGNAL);
    close(channel);
    channel = -1;
}

static bool has_work(void)
{
    return task_count() || stops_await_parent();
}

/* However short the duration, the trace is to name the command. */
static bool awaits_exec(void)
{
    const struct task *command = task_find(target);
    return command && !command->space->writer.header && !spaces_were_lost;
}

static void heed_signals(void)
{
    alarm(0);
    signalled = false;
    /* To the user, `record` is the tracer for as long as its command runs. */
    if (orphaned && !tracer_may_leave(settings) && !outcome.command_ended && !leaving) {
        stays_halt();
        _exit(EXIT_FAILURE);
    }
    bool is_due = settings->deadline_ns && now_ns() >= settings->deadline_ns && !awaits_exec();
    bool is_left_alone = orphaned && (settings->attaches || !outcome.command_ended);
    if (is_due || asked_to_leave || is_left_alone)
        leave();
    if (settings->deadline_ns && !leaving)
        wake_at(settings->deadline_ns);
}

static void take_report(struct report_of_task report)
{
    stops_handle(settings, report);
    if (report.tid != target || WIFSTOPPED(report.status) || outcome.command_ended)
        return;
    outcome.command_ended = true;
    outcome.wait_status = report.status;
    if (!settings->attaches && has_work())
        say_farewell(true);
}

static void follow(void)
{
    while (has_work()) {
        struct report_of_task report;
        if (signalled)
            heed_signals();
        else if (waiting_next(&report))
            take_report(report);
        else if (errno != EINTR)
            return;
        gather_advance();
    }
}

static int become_tracer(const struct engine_settings *given, int kept)
{
    settings = given;
    kept = tracer_step_aside(kept, "readscope-trace");
    catch_signals();
    loads_become_host(settings);
    return kept;
}

/* As under the shim, the program runs on if `record` goes. */
_Noreturn void tracer_adopt(const struct engine_settings *given, int to_shim)
{
    channel = -1;
    target = adopt_at_exec(given, become_tracer(given, to_shim));
    heed_signals();
    follow();
    _exit(spaces_were_lost ? EXIT_FAILURE : EXIT_SUCCESS);
}

_Noreturn void tracer_main(const struct engine_settings *given, pid_t pid, int to_record)
{
    channel = become_tracer(given, to_record);
    prctl(PR_SET_PDEATHSIG, TRACER_SIGNAL_ORPHANED);
    int cause = seize_target(pid);
    send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    if (cause || recv(channel, &(char){0}, 1, 0) != 1)
        _exit(EXIT_FAILURE);

    if (settings->attaches)
        begin_attached();
    heed_signals();
    follow();
    say_farewell(false);
    _exit(EXIT_SUCCESS);
}
