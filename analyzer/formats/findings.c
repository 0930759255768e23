#include "analyzer/formats/findings.h"

#include "analyzer/formats/recorded.h"

struct watched_file {
    const struct format_judge *calls;
    void *judge;         /* or NULL */
    const char *why_not; /* for that case */
    struct layout *own_layout;
};

struct findings {
    const struct trace_selection *selection;
    struct watched_file **files; /* one, or NULL, for each of the trace's */
};

struct findings *findings_new(const struct trace_selection *selection)
{
    return on_heap(
        (struct findings){selection, g_new0(struct watched_file *, selection->trace->files->len)});
}

void findings_free(struct findings *findings)
{
    for (guint i = 0; i < findings->selection->trace->files->len; i++) {
        g_autofree struct watched_file *file = findings->files[i];
        if (file && file->judge)
            file->calls->free(file->judge);
        layout_free(file ? file->own_layout : NULL);
    }
    free_all(findings->files, findings);
}

bool findings_watch(struct findings *findings, uint32_t index, const struct layout *layout,
                    const void *settings)
{
    const struct trace *trace = findings->selection->trace;
    const struct file_format *format = layout ? layout->format : NULL;
    if (!format || !format->judge)
        return false;
    g_assert(!findings->files[index]);
    struct watched_file *file = findings->files[index] = g_new0(struct watched_file, 1);
    file->calls = format->judge;
    file->why_not = "the file is damaged, or past a limit";
    if (layout->is_partial)
        return true;
    file->judge = file->calls->start(trace, layout, settings, &file->why_not);
    if (file->judge || layout->facts->len > 0)
        return true;

    /* The file may still have what an old stored map did not keep. */
    g_auto(RecordedLayout) found = recorded_layout_of_file(trace_file(trace, index));
    file->own_layout = g_steal_pointer(&found.layout);
    if (file->own_layout && file->own_layout->format == format && !file->own_layout->is_partial)
        file->judge = file->calls->start(trace, file->own_layout, settings, &file->why_not);
    return true;
}

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    const struct findings *findings = state;
    FOR_EACH_IN(event, events, count) {
        const struct watched_file *file = findings->files[event->file];
        if (file && file->judge &&
            (event->kind != EVENT_REQUEST || (event->has_content && file->calls->takes_requests)))
            file->calls->add(file->judge, event);
    }
    return true;
}

struct sink findings_sink(struct findings *findings)
{
    return (struct sink){.selection = findings->selection,
                         .kinds = 1 << EVENT_READ | 1 << EVENT_LOAD | 1 << EVENT_REQUEST,
                         .order = EVENTS_BY_PROCESS,
                         .state = findings,
                         .add = add_events};
}

void finding_clear(struct finding *finding)
{
    free_all(finding->summary, finding->evidence, finding->fix);
}

GArray *finding_array_new(void)
{
    GArray *found = array_of(struct finding);
    g_array_set_clear_func(found, (GDestroyNotify)finding_clear);
    return found;
}

static GArray *find(const struct findings *findings, uint32_t index, bool local)
{
    const struct watched_file *file = findings->files[index];
    GArray *found = finding_array_new();
    if (file && file->judge)
        file->calls->conclude(file->judge, found);
    for (guint i = found->len; file && i-- > 0;)
        if (local != (!file->calls->matters_locally ||
                      file->calls->matters_locally(&g_array_index(found, struct finding, i))))
            g_array_remove_index(found, i);
    return found;
}

GArray *findings_of_local_reads(const struct findings *findings, uint32_t index)
{
    return find(findings, index, true);
}

GArray *findings_if_remote(const struct findings *findings, uint32_t index)
{
    return find(findings, index, false);
}

const char *findings_why_not(const struct findings *findings, uint32_t index)
{
    const struct watched_file *file = findings->files[index];
    return file && !file->judge ? file->why_not : NULL;
}

void findings_drop_rare(GArray *found)
{
    for (guint i = found->len; i-- > 0;) {
        const struct finding *finding = &g_array_index(found, struct finding, i);
        if (finding->files < finding->least_files)
            g_array_remove_index(found, i);
    }
}

static void put_finding(struct json_writer *json, const struct finding *finding)
{
    json_begin_object(json, NULL);
    json_put_members(json, {"kind", cell_text(finding->kind)},
                     {"object", cell_text(finding->object)},
                     {"summary", cell_text(finding->summary)},
                     {"evidence", cell_text(finding->evidence)}, {"fix", cell_text(finding->fix)});
    for (size_t i = 0; i < MOST_MEASURES && finding->measures[i].key; i++)
        json_put_count(json, finding->measures[i].key, finding->measures[i].value);
    if (finding->path)
        json_put_members(
            json, {"path", cell_path(finding->path)}, {"files", cell_count(finding->files)},
            {"phase", cell_text(finding->phase)}, {"caller", cell_text(finding->caller)},
            {"cost_ns", finding->cost_ns ? cell_count(finding->cost_ns) : cell_null()});
    json_end_object(json);
}

void findings_add_json(const GArray *found, struct document *document)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_array(&json, NULL);
    FOR_EACH(const struct finding, finding, found)
        put_finding(&json, finding);
    json_end_array(&json);
    document_add_json(document, "findings", &json);
}

bool findings_describe(const struct findings *findings, uint32_t index, struct document *document)
{
    const struct watched_file *file = findings->files[index];
    if (!file)
        return false;
    g_autoptr(GArray) found = finding_array_new();
    const char *if_none = file->judge ? file->calls->conclude(file->judge, found) : NULL;
    findings_drop_rare(found);
    if (!file->judge)
        document_add_note(document, STYLE_WARNING, "Not judged: %s.", file->why_not);
    else if (found->len == 0)
        document_add_heading(document, "No findings: %s", if_none);

    for (guint i = 0; i < found->len; i++) {
        const struct finding *finding = &g_array_index(found, struct finding, i);
        document_add_heading(document, "Finding %u of %u: %s", i + 1, found->len, finding->summary);
        document_add_note(document, STYLE_PLAIN, "%s", finding->evidence);
        document_add_note(document, STYLE_PLAIN, "%s", finding->fix);
    }
    findings_add_json(found, document);
    return true;
}
