/* The answer that a report's page opens on. assets/findings.js makes its links work. */
#include "analyzer/page/parts.h"

enum {
    OPEN_FINDINGS = 3,
    MOST_FINDINGS = 20,
    FILES_JUDGED_AS_REMOTE = 3,
};

static unsigned place_of_file(const struct report *report, const char *path)
{
    unsigned index = 0;
    while (index < report->files->len &&
           g_strcmp0(trace_file(report->trace, report_file(report, index)->file)->path, path) != 0)
        index++;
    return index;
}

static void write_attribute(FILE *out, const char *start, const char *name)
{
    g_autofree char *text = name ? page_name(name) : NULL;
    if (text)
        html_write_text(out, start, text, "\"");
}

/* `remote_file` is the name of a file whose finding costs nothing as it was read; or NULL. */
static void write_finding(FILE *out, const struct report *report, const struct finding *finding,
                          const char *remote_file)
{
    html_write_text(out, "<article class=\"finding\"><h3>", finding->summary, "</h3>\n");
    html_write_text(out, "<p>", finding->evidence, "</p>\n");
    html_write_text(out, "<p>", finding->fix, "</p>\n<p class=\"dim\">");
    if (remote_file)
        html_write_text(out, "This costs only if ", remote_file, " is read over a network. ");
    if (finding->caller)
        html_write_text(out, "From ", finding->caller, ". ");
    if (finding->cost_ns)
        fprintf(out, "It cost %s of %s. ", human_duration(finding->cost_ns / 1e9).text,
                human_duration(report->trace->duration_ns / 1e9).text);
    fprintf(out, "<button type=\"button\" class=\"link\" hidden data-file=\"%u\"",
            place_of_file(report, finding->path));
    write_attribute(out, " data-object=\"", finding->object);
    write_attribute(out, " data-caller=\"", report->trace->has_stacks ? finding->caller : NULL);
    fputs(">Show its reads</button></p></article>\n", out);
}

static void make_room(FILE *out, unsigned written)
{
    if (written == OPEN_FINDINGS)
        fputs("<details><summary>More findings</summary>\n", out);
}

static void admit_unjudged(FILE *out, const struct diagnosis *diagnosis)
{
    unsigned count = 0;
    FOR_EACH(const struct report_file, file, diagnosis->report->files) {
        const char *why = findings_why_not(diagnosis->of_formats, file->file);
        if (!why || count++ >= MOST_FINDINGS)
            continue;
        const char *path = trace_file_shown_path(trace_file(diagnosis->report->trace, file->file));
        g_autofree char *name = g_path_get_basename(path);
        html_write_text(out, "<p>Not judged: the layout of ", name, ", because ");
        html_write_text(out, "", why, ".</p>\n");
    }
    if (count > MOST_FINDINGS)
        fprintf(out, "<p>Nor that of %s more.</p>\n", human_count(count - MOST_FINDINGS).text);
}

void page_findings(FILE *out, const struct diagnosis *diagnosis)
{
    const struct report *report = diagnosis->report;
    guint count = diagnosis->findings->len, written = 0;
    fputs("<section class=\"card\" id=\"findings\">\n<h2>Findings</h2>\n", out);
    for (; written < MIN(count, MOST_FINDINGS); written++) {
        make_room(out, written);
        write_finding(out, report, &g_array_index(diagnosis->findings, struct finding, written),
                      NULL);
    }
    if (count > written)
        fprintf(out, "<p class=\"dim\">… and %s more, in --format json</p>\n",
                human_count(count - written).text);
    for (guint place = 0; place < MIN(report->files->len, FILES_JUDGED_AS_REMOTE); place++) {
        const struct report_file *file = report_file(report, place);
        const struct trace_file *facts = trace_file(report->trace, file->file);
        g_autofree char *name = g_path_get_basename(trace_file_shown_path(facts));
        g_autoptr(GArray) found = findings_if_remote(diagnosis->of_formats, file->file);
        for (guint i = 0; i < MIN(found->len, MOST_FINDINGS); i++) {
            struct finding finding = g_array_index(found, struct finding, i);
            if (finding.least_files > 1)
                continue;
            finding.path = facts->path;
            make_room(out, written++);
            write_finding(out, report, &finding, name);
        }
    }
    if (written > OPEN_FINDINGS)
        fputs("</details>\n", out);
    if (!written)
        fputs("<p>Nothing in these reads stands out as a cost.</p>\n", out);
    else if (!report->trace->has_stacks)
        fputs("<p class=\"dim\">Record with --stacks to be told your own lines.</p>\n", out);
    admit_unjudged(out, diagnosis);
    fputs("</section>\n", out);
}
