#include "analyzer/base/progress.h"

#include "analyzer/base/escape.h"
#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    QUIET_MICROSECONDS = 1000000,
    REDRAW_MICROSECONDS = 100000,
    ROOM_FOR_NUMBER = 20,
};

/* The lock keeps the main thread from changing any of this while the clock's thread looks. */
static GMutex lock;
static struct {
    char *label; /* NULL between steps */
    uint64_t total;
    gint64 began, next_draw, next_tick;
    bool drawn;
    bool clock_stopped;
    bool silenced;
} progress;

static bool can_draw(void)
{
    return !progress.silenced && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* Not through stdio, whose lock the other thread may hold, or leave held in a forked child. */
static void put(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        progress.drawn = false;
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void draw(const char *figure)
{
    if (is_in_background())
        return;
    g_autofree char *line =
        g_strdup_printf("\r%s: %s\033[K", progress.label ? progress.label : "Working", figure);
    progress.drawn = true;
    put(line);
}

/* All steps are one wait to the user. */
static void begin_waiting(void)
{
    if (progress.began)
        return;
    progress.began = g_get_monotonic_time();
    progress.next_draw = progress.next_tick = progress.began + QUIET_MICROSECONDS;
}

void progress_start(const char *label, uint64_t total)
{
    progress_end();
    if (!can_draw())
        return;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    g_autofree char *safe = escaped(escape_terminal, label);
    long room = MAX((long)terminal_columns(stderr) - ROOM_FOR_NUMBER, 0);
    progress.label = g_utf8_substring(safe, 0, MIN(room, g_utf8_strlen(safe, -1)));
    progress.total = total;
    begin_waiting();
}

void progress_update(uint64_t done)
{
    if (!progress.label)
        return;
    gint64 now = g_get_monotonic_time();
    if (now < progress.next_draw)
        return;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    progress.next_draw = now + REDRAW_MICROSECONDS;
    progress.next_tick = now + QUIET_MICROSECONDS;
    g_autofree char *figure =
        progress.total ? g_strdup_printf("%.0f%%", 100.0 * (double)MIN(done, progress.total) /
                                                       (double)progress.total)
                       : g_strdup(human_count(done).text);
    draw(figure);
}

void progress_clear(void)
{
    if (!progress.began)
        return;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (progress.drawn)
        put("\r\033[K");
    progress.drawn = false;
    progress.next_tick = MAX(progress.next_tick, g_get_monotonic_time() + REDRAW_MICROSECONDS);
}

void progress_end(void)
{
    progress_clear();
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    g_clear_pointer(&progress.label, g_free);
}

static bool tick(void)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    gint64 now = g_get_monotonic_time();
    if (!progress.clock_stopped && now >= progress.next_tick) {
        g_autofree char *figure =
            g_strdup_printf("%" G_GINT64_FORMAT " s", (now - progress.began) / G_USEC_PER_SEC);
        progress.next_tick = now + QUIET_MICROSECONDS;
        draw(figure);
    }
    return !progress.clock_stopped;
}

static void *keep_time(G_GNUC_UNUSED void *nothing)
{
    g_usleep(QUIET_MICROSECONDS);
    while (tick())
        g_usleep(REDRAW_MICROSECONDS);
    return NULL;
}

void progress_show_time(void)
{
    if (!can_draw())
        return;
    begin_waiting();
    /* The new thread inherits a full mask, so signals keep going to the main one. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_try_new("progress", keep_time, NULL, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (thread)
        g_thread_unref(thread);
}

void progress_stop(void)
{
    g_mutex_lock(&lock);
    progress.clock_stopped = progress.silenced = true;
    g_mutex_unlock(&lock);
    progress_end();
}

void progress_give_way(FILE *out)
{
    struct stat status;
    if (!progress.began || progress.silenced || fstat(fileno(out), &status) != 0)
        return;
    if (isatty(fileno(out))) {
        progress_stop();
    } else if (S_ISFIFO(status.st_mode)) {
        /* A step's updates stop when a pager stops reading, but the clock would not. */
        g_mutex_lock(&lock);
        progress.clock_stopped = true;
        g_mutex_unlock(&lock);
        progress_clear();
    }
}
