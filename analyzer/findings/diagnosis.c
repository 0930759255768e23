#include "analyzer/findings/suspects.h"

#include "analyzer/formats/calls.h"

/* A format's judge needs the events in order, which takes several times as long. */
static const int MOST_EVENTS_TO_JUDGE = 4 << 20;

/* Charges a format's finding to the line that read most of its object, or of its file. */
static void place_finding(struct diagnosis *diagnosis, const struct dossier *file,
                          struct finding *finding)
{
    const struct cause *busiest = NULL;
    uint64_t object_ns = 0;
    FOR_EACH_IN(cause, file->causes, file->cause_count) {
        if (!finding->object ||
            g_strcmp0(diagnosis_object(diagnosis, cause->file, cause->object), finding->object))
            continue;
        object_ns += cause->wait_ns;
        if (!busiest ||
            cause->read_bytes + cause->load_bytes > busiest->read_bytes + busiest->load_bytes)
            busiest = cause;
    }
    const struct trace *trace = diagnosis->report->trace;
    finding->cost_ns = busiest ? object_ns : file->sum.wait_ns;
    busiest = busiest ? busiest : file->busiest;
    finding->phase = trace_phase(trace, busiest->phase)->name;
    finding->caller = diagnosis_caller(diagnosis, busiest->stack);
}

/* The files of one data set all have the same finding, and the first stands for them. */
static void judge_format(struct diagnosis *diagnosis, uint32_t index, const struct dossier *file,
                         struct names *seen)
{
    g_autoptr(GArray) found = findings_of_local_reads(diagnosis->of_formats, index);
    FOR_EACH(struct finding, finding, found) {
        finding->path = trace_file(diagnosis->report->trace, index)->path;
        finding->files = 1;
        if (file)
            place_finding(diagnosis, file, finding);
        g_autofree char *key =
            g_strjoin("\n", finding->kind, finding->caller ?: "", finding->object, NULL);
        uint32_t number = names_number(seen, key);
        if (number == diagnosis->findings->len) {
            g_array_append_val(diagnosis->findings, *finding);
            *finding = (struct finding){0};
            continue;
        }
        g_array_index(diagnosis->findings, struct finding, number).cost_ns += finding->cost_ns;
        g_array_index(diagnosis->findings, struct finding, number).files++;
    }
}

static void judge_formats(struct diagnosis *diagnosis)
{
    g_auto(Names) seen = names_new();
    for (struct dossier file = {0}; dossier_next(diagnosis, &file);)
        judge_format(diagnosis, file.file, &file, &seen);
    /* Requests make no dossier. */
    FOR_EACH(const struct report_file, file, diagnosis->report->files)
        if (trace_file(diagnosis->report->trace, file->file)->is_url)
            judge_format(diagnosis, file->file, NULL, &seen);
    findings_drop_rare(diagnosis->findings);
}

/* A trace without durations has only the findings' first figures to go by. */
static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return COMPARE(b->cost_ns, a->cost_ns) ?: COMPARE(b->measures[0].value, a->measures[0].value);
}

static bool conclude(void *state, UNUSED GError **error)
{
    struct diagnosis *diagnosis = state;
    FOR_EACH(const struct report_file, file, diagnosis->report->files)
        diagnosis->files[file->file] = file;
    judge_formats(diagnosis);
    checks_run(diagnosis);
    g_array_sort(diagnosis->findings, compare_findings);
    return true;
}

struct diagnosis *diagnosis_start(struct scan *scan, const struct report *report)
{
    const struct trace *trace = report->trace;
    struct diagnosis *diagnosis =
        on_heap((struct diagnosis){.report = report,
                                   .findings = finding_array_new(),
                                   .of_formats = findings_new(report->selection),
                                   .files = g_new0(const struct report_file *, trace->files->len),
                                   .namer = stack_namer_new(trace),
                                   .callers = names_new(),
                                   .caller_of_stack = g_new0(uint32_t, trace->stacks->len)});
    bool any_watched = false;
    for (guint i = 0; trace->event_count <= (uint64_t)MOST_EVENTS_TO_JUDGE && i < trace->files->len;
         i++)
        any_watched |= findings_watch(diagnosis->of_formats, i, report_layout(report, i), NULL);
    if (any_watched)
        scan_add(scan, findings_sink(diagnosis->of_formats));
    diagnosis->causes = causes_start(scan, report);
    scan_then(scan, conclude, diagnosis);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    g_array_unref(diagnosis->findings);
    findings_free(diagnosis->of_formats);
    causes_free(diagnosis->causes);
    stack_namer_free(diagnosis->namer);
    names_clear(&diagnosis->callers);
    free_all(diagnosis->files, diagnosis->caller_of_stack, diagnosis);
}
