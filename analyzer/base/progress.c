#include "analyzer/base/progress.h"

#include "analyzer/base/escape.h"
#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"

#include <unistd.h>

enum {
    QUIET_MICROSECONDS = 1000000,
    REDRAW_MICROSECONDS = 100000,
    ROOM_FOR_NUMBER = 20,
};

static struct {
    char *label; /* NULL when nothing is to be drawn */
    uint64_t total;
    gint64 next_draw;
    gint64 ended;
    bool drawn;
} progress;

void progress_start(const char *label, uint64_t total)
{
    progress_end();
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    g_autofree char *safe = escaped(escape_terminal, label);
    long room = MAX((long)terminal_columns(stderr) - ROOM_FOR_NUMBER, 0);
    progress.label = g_utf8_substring(safe, 0, MIN(room, g_utf8_strlen(safe, -1)));
    progress.total = total;

    /* Steps that follow one another are one wait to the user. */
    gint64 now = g_get_monotonic_time();
    if (!progress.next_draw || now - progress.ended > QUIET_MICROSECONDS)
        progress.next_draw = now + QUIET_MICROSECONDS;
}

void progress_update(uint64_t done)
{
    if (!progress.label)
        return;
    gint64 now = g_get_monotonic_time();
    if (now < progress.next_draw)
        return;
    progress.next_draw = now + REDRAW_MICROSECONDS;
    progress.drawn = true;
    if (progress.total)
        fprintf(stderr, "\r%s: %.0f%%\033[K", progress.label,
                100.0 * (double)MIN(done, progress.total) / (double)progress.total);
    else
        fprintf(stderr, "\r%s: %s\033[K", progress.label, human_count(done).text);
}

void progress_clear(void)
{
    if (progress.drawn)
        fputs("\r\033[K", stderr);
    progress.drawn = false;
}

void progress_end(void)
{
    progress_clear();
    if (progress.label)
        progress.ended = g_get_monotonic_time();
    g_clear_pointer(&progress.label, g_free);
}
