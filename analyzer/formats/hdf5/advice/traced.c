/* Finds a file's reads in a trace. */
#include "analyzer/formats/hdf5/advice/workload.h"

static const guint MOST_READS = 1 << 20;

struct traced {
    uint32_t file;
    GArray *reads;
};

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    struct traced *traced = state;
    FOR_EACH_IN(event, events, count) {
        uint64_t session = (uint64_t)event->process << 32 | event->opening;
        if (event->file != traced->file || event->length == 0)
            continue;
        if (event_is_contiguous(event))
            array_add(traced->reads, (struct traced_read){session, event_lowest_offset(event),
                                                          event_extent(event)});
        else
            for (uint32_t i = 0; i < event->count && traced->reads->len <= MOST_READS; i++)
                array_add(traced->reads,
                          (struct traced_read){session, event_offset_at(event, i), event->length});
    }
    return traced->reads->len <= MOST_READS;
}

/* The file itself, as it was; or else the one of that name and size, since archives get copied. */
static int find_file(const struct trace *trace, const char *path, uint32_t *file, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    g_auto(RegularFile) now = regular_file_open_or_disk(path, error);
    if (now.descriptor < 0 || !real)
        return EXIT_BAD_INPUT;
    *file = trace_find_file(trace, real);
    if (*file != TRACE_NONE && trace_file(trace, *file)->is_read) {
        const struct trace_file *was = trace_file(trace, *file);
        return was->changed || was->size != now.size
                   ? exit_with(EXIT_BAD_INPUT, error, "%s: has changed since %s was recorded", path,
                               trace->path)
                   : EXIT_DONE;
    }
    unsigned namesakes = 0;
    for (guint i = 0; i < trace->files->len; i++)
        if (trace_file(trace, i)->is_read &&
            g_str_has_suffix(trace_file(trace, i)->path, strrchr(real, '/')) &&
            trace_file(trace, i)->size == now.size)
            *file = i, namesakes++;
    return namesakes == 1
               ? EXIT_DONE
               : exit_with(EXIT_BREACH, error, "%s: has no reads of %s", trace->path, real);
}

int workload_add_trace(struct workload *workload, const struct hdf5_map *map, const char *path,
                       struct trace_selection *selection, const struct library_facts *library,
                       GError **error)
{
    const struct trace *trace = selection->trace;
    g_autoptr(GArray) reads = array_of(struct traced_read);
    struct traced traced = {.reads = reads};
    int status = find_file(trace, path, &traced.file, error);
    if (status != EXIT_DONE)
        return status;
    struct sink sink = {selection, .with_runtime = true, .order = EVENTS_BY_PROCESS,
                        .state = &traced, .add = add_events};
    if (!scan_for(sink, "Reading the trace", error))
        return EXIT_BAD_INPUT;
    if (reads->len > MOST_READS)
        return exit_with(EXIT_BAD_INPUT, error,
                         "%s: its reads of %s pass the limit of %s; choose some with --phase or "
                         "--pid, or name them with --select",
                         trace->path, path, human_count(MOST_READS).text);
    if (reads->len == 0)
        return exit_with(EXIT_BREACH, error, "%s: has no reads of %s", trace->path, path);
    workload_add_reads(workload, map, path, reads, library);
    workload->is_incomplete = !selection->complete;
    warnings_add_all(workload->warnings, selection->warnings);
    return EXIT_DONE;
}
