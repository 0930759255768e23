#include "analyzer/gate/verdict.h"

#include "analyzer/trace/trace.h"

static void clear_tolerance(void *tolerance)
{
    g_free(((struct tolerance *)tolerance)->metric);
}

GArray *tolerances_parse(const char *const *texts, GError **error)
{
    g_autoptr(GArray) tolerances = array_of(struct tolerance);

    g_array_set_clear_func(tolerances, clear_tolerance);
    for (; *texts; texts++) {
        const char *equals = strrchr(*texts, '=');
        struct tolerance tolerance;

        if (!parse_percentage(equals ? equals + 1 : *texts, &tolerance.fraction, error)) {
            g_prefix_error(error, "--tolerance: ");
            return NULL;
        }
        tolerance.metric = equals ? g_strndup(*texts, equals - *texts) : NULL;
        g_array_append_val(tolerances, tolerance);
    }
    return g_steal_pointer(&tolerances);
}

static bool check_trustworthy(const struct snapshot *run, bool is_running, GError **error)
{
    if ((!run->incomplete || is_running) && !run->failure)
        return true;

    g_autoptr(GString) causes = g_string_new(NULL);
    if (run->failure)
        g_string_append_printf(causes, "the traced command failed: it %s", run->failure);
    if (run->incomplete)
        g_string_append(causes, run->failure ? "; the trace is incomplete" : "it is incomplete");
    for (guint i = 0; run->incomplete && i < run->warnings->len; i++)
        g_string_append_printf(causes, "; %s", (const char *)run->warnings->pdata[i]);
    return fail(error, "%s: cannot pass: %s", run->source, causes->str);
}

static void free_recount(struct recount *recount)
{
    g_clear_pointer(&recount->snapshot, snapshot_free);
    g_free(recount);
}

struct verdict *verdict_new(const struct snapshot *run, bool is_running, GError **error)
{
    if (!check_trustworthy(run, is_running, error))
        return NULL;

    struct verdict *verdict = on_heap((struct verdict){
        .run = run,
        .breaches = array_of(struct change),
        .improvements = array_of(struct change),
        .spendings = array_of(struct spending),
        .warnings = pointers_freed_by(g_free),
        .recounts = pointers_freed_by(free_recount),
        .is_running = is_running,
    });
    warnings_add_all(verdict->warnings, run->warnings);
    if (g_strcmp0(run->loads, "page") == 0 && node_value(&run->total, "loads") > 0)
        strings_add(verdict->warnings, "%s: " APPROXIMATE_LOADS, run->source);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    FOR_EACH(struct spending, spending, verdict->spendings)
        g_free(spending->name);
    free_all(verdict->recounts, verdict->breaches, verdict->improvements, verdict->spendings,
             verdict->warnings, verdict);
}

unsigned verdict_breach_count(const struct verdict *verdict)
{
    unsigned count = verdict->breaches->len;

    FOR_EACH(struct spending, spending, verdict->spendings)
        count += spending_exceeds(spending);
    return count;
}
