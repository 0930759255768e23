
#include "analyzer/base/error.h"
#include "analyzer/base/progress.h"
#include "analyzer/formats/spyre/readings.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"

/* Longer than this, one stuck file would hold up the others. */
#define WATCH_PATIENCE_SECONDS 0.1

enum {
    LONGEST_SLEEP_US = 500000
};

struct watch {
    const struct spyre_view *view;
    struct host_meter host;
    GHashTable *complained; /* what was said already */
    uint64_t shown;
};

static void write_readings(const struct spyre_view *view, const struct spyre_readings *readings,
                           bool is_stream, FILE *out)
{
    if (view->format == SPYRE_AS_PROMETHEUS)
        spyre_write_prometheus(readings, out);
    else if (view->format == SPYRE_AS_JSON || view->format == SPYRE_AS_JSON_LINES)
        spyre_write_json(readings, view->with_sections,
                         is_stream || view->format == SPYRE_AS_JSON_LINES, out);
    else
        spyre_write_tables(readings, view->with_sections, (enum output_format)view->format, out);
}

static void add_host_values(struct host_meter *host, const struct spyre_readings *readings)
{
    host_meter_update(host);
    for (size_t i = 0; i < readings->readings->len; i++)
        host_meter_fill(host, spyre_reading(readings, i)->snapshot);
}

static bool has_any_metric(const struct spyre_readings *readings)
{
    for (size_t i = 0; i < readings->types->metrics->len; i++)
        if (spyre_readings_have(readings, i))
            return true;
    return false;
}

int spyre_show(const struct spyre_view *view, GError **error)
{
    g_autoptr(SpyreReadings) readings =
        spyre_readings_take(view->paths, view->types, SPYRE_FULL_PATIENCE);
    if (view->measures_host)
        add_host_values(&(struct host_meter){0}, readings);
    g_autoptr(GPtrArray) complaints = spyre_readings_complaints(readings, false);
    print_warnings(complaints);
    progress_stop();
    if (readings->readings->len > 0)
        write_readings(view, readings, false, stdout);
    for (size_t i = 0; i < readings->errors->len; i++)
        print_error("%s", ((const GError *)readings->errors->pdata[i])->message);
    if (readings->errors->len > 0)
        return EXIT_BAD_INPUT;
    if (has_any_metric(readings))
        return EXIT_DONE;
    if (view->is_filtered) {
        error_set(error, ERROR_INPUT,
                  "no file has any of the metrics that --filter names; for hostcpu and hostmem, "
                  "--host measures this machine's");
        return EXIT_BREACH;
    }
    print_notice("no file has a known metric; --sections lists what is there");
    return EXIT_DONE;
}

static bool is_hopeless(const GError *error)
{
    return error->code == SPYRE_OLD_FORMAT || error->code == SPYRE_UNKNOWN_VERSION ||
           error->code == SPYRE_UNREADABLE;
}

static const GError *find_hopeless(const struct spyre_readings *readings)
{
    for (size_t i = 0; i < readings->errors->len; i++)
        if (is_hopeless(readings->errors->pdata[i]))
            return readings->errors->pdata[i];
    return NULL;
}

/* A writer that is starting up can look like the old format, so that gets a patient second look. */
static struct spyre_readings *take_while_watching(const struct spyre_view *view, double patience,
                                                  GError **error)
{
    g_autoptr(SpyreReadings) readings = spyre_readings_take(view->paths, view->types, patience);
    if (find_hopeless(readings)) {
        spyre_readings_free(readings);
        readings = spyre_readings_take(view->paths, view->types, SPYRE_FULL_PATIENCE);
    }
    const GError *hopeless = find_hopeless(readings);
    if (hopeless)
        error_set(error, ERROR_INPUT, "%s", hopeless->message);
    return hopeless ? NULL : g_steal_pointer(&readings);
}

/* Says each thing when it becomes true, or each time on a screen that is redrawn. */
static void complain(struct watch *watch, const struct spyre_readings *readings, bool redraws)
{
    g_autoptr(GPtrArray) complaints = spyre_readings_complaints(readings, true);
    for (size_t i = 0; i < complaints->len; i++)
        if (redraws || !g_hash_table_contains(watch->complained, complaints->pdata[i]))
            print_warning("%s", (const char *)complaints->pdata[i]);
    g_hash_table_remove_all(watch->complained);
    for (size_t i = 0; i < complaints->len; i++)
        g_hash_table_add(watch->complained, g_strdup(complaints->pdata[i]));
}

/* CSV goes through memory, where all but the first frame lose their header. */
static void show_frame(struct watch *watch, const struct spyre_readings *readings, bool redraws)
{
    char *frame = NULL;
    size_t size = 0;
    enum spyre_format format = watch->view->format;
    FILE *out = format == SPYRE_AS_CSV ? open_memstream(&frame, &size) : stdout;
    if (!out)
        g_error("out of memory");
    if (format == SPYRE_AS_TEXT || format == SPYRE_AS_MARKDOWN) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_autofree char *time = g_date_time_format(now, "%F %T");
        fprintf(out, "%s%s\n\n", watch->shown > 0 && !redraws ? "\n" : "", time);
    }
    write_readings(watch->view, readings, true, out);
    if (out != stdout) {
        fclose(out);
        fputs(watch->shown > 0 ? strchr(frame, '\n') + 1 : frame, stdout);
        free(frame);
    }
    watch->shown++;
}

static volatile sig_atomic_t asked_to_stop;

static void ask_to_stop(G_GNUC_UNUSED int signal)
{
    asked_to_stop = 1;
}

/* The first signal lets a reading finish. A second, as when output is stuck, acts as usual. */
static void catch_stop_signals(void)
{
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void sleep_until(int64_t monotonic_us)
{
    for (int64_t left_us; !asked_to_stop && (left_us = monotonic_us - g_get_monotonic_time()) > 0;)
        usleep(MIN(left_us, LONGEST_SLEEP_US));
}

int spyre_watch(const struct spyre_view *view, double interval_seconds, uint64_t count,
                GError **error)
{
    progress_stop();
    catch_stop_signals();
    g_autoptr(GHashTable) complained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct watch watch = {.view = view, .complained = complained};
    bool redraws = view->format == SPYRE_AS_TEXT && terminal_columns(stdout) > 0 &&
                   g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    for (int64_t due_us = g_get_monotonic_time(); !asked_to_stop; sleep_until(due_us)) {
        g_autoptr(SpyreReadings) readings =
            take_while_watching(view, MIN(interval_seconds, WATCH_PATIENCE_SECONDS), error);
        if (!readings)
            return EXIT_BAD_INPUT;
        if (view->measures_host)
            add_host_values(&watch.host, readings);
        if (redraws)
            fputs(CLEAR_SCREEN, stdout);
        if (readings->readings->len > 0)
            show_frame(&watch, readings, redraws);
        if (fflush(stdout) != 0 || (count > 0 && watch.shown == count))
            break;
        complain(&watch, readings, redraws);
        due_us = MAX(due_us + (int64_t)(interval_seconds * G_USEC_PER_SEC), g_get_monotonic_time());
    }
    return EXIT_DONE;
}
