/* A thread of its own draws the line, so that work only has to store how far it is. */
#include "analyzer/base/base.h"

#include <stdatomic.h>

enum {
    REDRAW_MICROSECONDS = 100000,
    ROOM_FOR_NUMBER = 20,
};

static _Atomic uint64_t done_so_far;
static GMutex lock; /* of the rest */
static struct {
    char *label; /* NULL between steps */
    uint64_t total;
    gint64 quiet_until; /* so that nothing is drawn between a wipe and the output that it was for */
    bool has_thread, drawn, silenced;
    bool hides_time; /* a step's updates stop when a pager stops reading, but time would not */
} progress;

/* Not through stdio, whose lock the other thread may hold, or leave held in a forked child. */
static bool put(const char *text)
{
    return write(STDERR_FILENO, text, strlen(text)) >= 0;
}

static void wipe(void)
{
    if (progress.drawn)
        put("\r\033[K");
    progress.drawn = false;
}

static void draw(uint64_t done, bool shows_time, int64_t seconds)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "\r%s: ", progress.label ? progress.label : "Working");
    if (shows_time)
        g_string_append_printf(line, "%" G_GINT64_FORMAT " s", seconds);
    else if (progress.total)
        g_string_append_printf(line, "%.0f%%",
                               100.0 * (double)MIN(done, progress.total) / (double)progress.total);
    else
        g_string_append(line, human_count(done).text);
    progress.drawn = put(g_string_append(line, "\033[K")->str);
}

/* All steps are one wait to the user. */
static void *keep_drawing(UNUSED void *nothing)
{
    gint64 began = g_get_monotonic_time(), next_tick = began;
    g_usleep(G_USEC_PER_SEC);
    for (uint64_t shown = 0;; g_usleep(REDRAW_MICROSECONDS)) {
        MUTEX_HELD(&lock);
        if (progress.silenced)
            return NULL;
        gint64 now = g_get_monotonic_time();
        uint64_t done = done_so_far;
        bool has_moved = progress.label && done != shown;
        if (now >= progress.quiet_until &&
            (has_moved || (now >= next_tick && !progress.hides_time))) {
            draw(shown = done, !has_moved, (now - began) / G_USEC_PER_SEC);
            next_tick = now + G_USEC_PER_SEC;
        }
    }
}

void progress_show_time(void)
{
    if (progress.has_thread || progress.silenced || !isatty(STDERR_FILENO) ||
        g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    /* The new thread inherits a full mask, so signals keep going to the main one. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    progress.has_thread =
        pthread_create(&thread, NULL, keep_drawing, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void progress_start(const char *label, uint64_t total)
{
    progress_end();
    progress_show_time();
    MUTEX_HELD(&lock);
    g_autofree char *safe = escaped(escape_terminal, label);
    long room = MAX((long)terminal_columns(stderr) - ROOM_FOR_NUMBER, 0);
    progress.label = g_utf8_substring(safe, 0, MIN(room, g_utf8_strlen(safe, -1)));
    progress.total = total;
    done_so_far = 0;
}

void progress_update(uint64_t done)
{
    atomic_store_explicit(&done_so_far, done, memory_order_relaxed);
}

void progress_clear(void)
{
    MUTEX_HELD(&lock);
    wipe();
    progress.quiet_until = g_get_monotonic_time() + REDRAW_MICROSECONDS;
}

void progress_end(void)
{
    MUTEX_HELD(&lock);
    wipe();
    g_clear_pointer(&progress.label, g_free);
}

void progress_stop(void)
{
    g_mutex_lock(&lock);
    progress.silenced = true;
    g_mutex_unlock(&lock);
    progress_end();
}

void progress_give_way(FILE *out)
{
    struct stat status;
    if (!progress.has_thread || progress.silenced || fstat(fileno(out), &status) != 0)
        return;
    if (isatty(fileno(out))) {
        progress_stop();
    } else if (S_ISFIFO(status.st_mode)) {
        g_mutex_lock(&lock);
        progress.hides_time = true;
        g_mutex_unlock(&lock);
        progress_clear();
    }
}
