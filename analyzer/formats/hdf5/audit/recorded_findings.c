#include "analyzer/formats/hdf5/audit/recorded_findings.h"

#include "analyzer/formats/hdf5/audit/findings.h"
#include "analyzer/formats/recorded.h"

static const struct hdf5_dataset *
most_read_again(const struct audit *audit, const struct report *causes, struct observed *observed)
{
    const struct chunk_use *worst = NULL;
    for (guint i = 0; i < causes->chunk_uses->len; i++) {
        const struct chunk_use *use = &g_array_index(causes->chunk_uses, struct chunk_use, i);
        if (use->read_again && (!worst || use->repeated_bytes > worst->repeated_bytes))
            worst = use;
    }
    if (!worst)
        return NULL;
    observed->chunks_read_again = worst->read_again;
    observed->bytes_read_again = worst->repeated_bytes;
    return hdf5_find_dataset(audit->map, audit->path, worst->object, NULL);
}

struct document *recorded_findings(const struct report *report, uint32_t file)
{
    const struct trace_file *facts = trace_file(report->trace, file);
    g_auto(RecordedLayout) found = recorded_layout_of_file(facts);
    g_autoptr(Hdf5Map) map =
        !found.layout ? NULL : hdf5_map_file(facts->path, HDF5_DEFAULT_OPTIONS, NULL);
    if (!map || map->is_damaged)
        return NULL;

    g_autofree char *glob = glob_quoted(facts->path);
    struct report_request request = CAUSES_REQUEST;
    request.filter.paths.include = (const char *const[]){glob, NULL};
    g_autoptr(Report) causes = report_build(report->trace, &request, NULL);
    if (!causes)
        return NULL;
    struct audit audit = {.path = facts->path, .map = map, .thresholds = DEFAULT_THRESHOLDS};
    audit.observed = audit_count_reads(causes);
    audit.dataset = most_read_again(&audit, causes, &audit.observed);

    struct document *document = document_new();
    audit_add_findings(&audit, document);
    return document;
}
