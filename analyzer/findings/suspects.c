#include "analyzer/findings/suspects.h"

#include "analyzer/formats/calls.h"

static uint32_t number_caller(struct diagnosis *diagnosis, uint32_t stack)
{
    uint32_t *number = &diagnosis->caller_of_stack[stack];
    if (!*number) {
        g_autofree char *name = stack_namer_caller(diagnosis->namer, stack);
        *number = 1 + names_number(&diagnosis->callers, name ? name : "(unknown)");
    }
    return *number - 1;
}

const char *diagnosis_caller(struct diagnosis *diagnosis, uint32_t stack)
{
    uint32_t number = number_caller(diagnosis, stack);
    return diagnosis->callers.texts->pdata[number];
}

const char *diagnosis_object(const struct diagnosis *diagnosis, uint32_t file, uint32_t object)
{
    const struct layout *layout = diagnosis->files[file] ? diagnosis->files[file]->layout : NULL;
    return layout && object != LAYOUT_NO_OBJECT ? layout_name(layout, object) : NULL;
}

void suspects_clear(struct suspects *suspects)
{
    g_array_unref(suspects->all);
    id_map_clear(&suspects->numbers);
}

void suspects_add(struct suspects *suspects, const struct cause *cause, struct share share)
{
    uint32_t caller = number_caller(suspects->diagnosis, cause->stack);
    uint32_t number = id_map_number(&suspects->numbers, caller);
    if (number == suspects->all->len)
        array_add(suspects->all, (struct suspect){caller, .last_file = TRACE_NONE});
    struct suspect *suspect = &g_array_index(suspects->all, struct suspect, number);
    suspect->sum.count += share.count;
    suspect->sum.bytes += share.bytes;
    suspect->sum.useful_bytes += share.useful_bytes;
    suspect->sum.cost_ns += share.cost_ns;
    suspect->file_count += suspect->last_file != cause->file;
    suspect->last_file = cause->file;

    uint64_t weight = share.bytes + share.count;
    if (!suspect->largest || weight > suspect->weight) {
        suspect->largest = cause;
        suspect->weight = weight;
    }
    if (cause->object && weight > suspect->named_weight) {
        suspect->largest_named = cause;
        suspect->named_weight = weight;
    }
}

bool dossier_next(const struct diagnosis *diagnosis, struct dossier *dossier)
{
    static const struct report_file NOT_READ;
    const GArray *causes = diagnosis->causes->causes, *visits = diagnosis->causes->visits;
    const struct cause *cause =
        dossier->causes ? dossier->causes + dossier->cause_count : (const void *)causes->data;
    const struct visit *visit =
        dossier->visits ? dossier->visits + dossier->visit_count : (const void *)visits->data;
    if (!causes->len || cause == &g_array_index(causes, struct cause, causes->len))
        return false;
    uint32_t file = cause->file;
    *dossier = (struct dossier){file,
                                diagnosis->files[file] ? diagnosis->files[file] : &NOT_READ,
                                diagnosis->report->selection->files[file] == PATH_RUNTIME,
                                cause,
                                .busiest = cause,
                                .visits = visit};
    for (; cause < &g_array_index(causes, struct cause, causes->len) && cause->file == file;
         cause++) {
        cause_add(&dossier->sum, cause);
        dossier->cause_count++;
        if (cause->read_bytes + cause->load_bytes >
            dossier->busiest->read_bytes + dossier->busiest->load_bytes)
            dossier->busiest = cause;
    }
    for (;
         visit && visit < &g_array_index(visits, struct visit, visits->len) && visit->file == file;
         visit++)
        dossier->visit_count++;
    return true;
}

const char *suspect_object(const struct diagnosis *diagnosis, const struct suspect *suspect)
{
    const struct cause *named = suspect->largest_named;
    return named && named->file == suspect->largest->file
               ? diagnosis_object(diagnosis, named->file, named->object)
               : NULL;
}

char *suspect_subject(const struct diagnosis *diagnosis, const struct suspect *suspect)
{
    const struct trace_file *file = trace_file(diagnosis->report->trace, suspect->largest->file);
    const char *object = suspect_object(diagnosis, suspect);
    g_autofree char *name = g_path_get_basename(trace_file_shown_path(file));
    GString *subject = g_string_new(NULL);
    g_string_printf(subject, "%s%s%s", object ? object : "", object ? " in " : "", name);
    if (suspect->file_count > 1)
        g_string_append_printf(subject, " and %s other file%s",
                               human_count(suspect->file_count - 1).text,
                               plural(suspect->file_count - 1));
    return g_string_free(subject, FALSE);
}
