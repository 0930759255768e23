/* Finds the layouts of a report's files, and says which could not be had. */
#include "analyzer/base/progress.h"
#include "analyzer/base/units.h"
#include "analyzer/formats/recorded.h"
#include "analyzer/report/tally.h"

enum {
    MOST_WARNINGS = 5,
    /* Looking costs several reads of a file. After this many in a row that have no layout, only
     * files named like a format's get a look, unless the rows need layouts. */
    MOST_MISSES = 1000,
};

/* Returns a warning, or NULL. */
static char *find_layout(struct tally *tally, uint32_t index, bool needed)
{
    struct report *report = tally->report;
    const struct trace_file *file = trace_file(report->trace, index);
    struct recorded_layout found = recorded_layout_find(report->trace, file);
    if (found.layout) {
        g_ptr_array_add(report->layouts, found.layout);
        tally->files[index].layout.layout = found.layout;
        tally->files[index].chunks = chunk_tally_new(found.layout);
    }
    return needed && found.change && !found.warning
               ? g_strdup_printf("%s %s, so its bytes are not attributed", file->path, found.change)
               : found.warning;
}

/* A file that cannot be mapped leaves the report incomplete only when its rows need the map. */
void tally_find_layouts(struct tally *tally, const GArray *files)
{
    struct report *report = tally->report;
    bool needed = report_needs_layouts(report);
    unsigned warnings = 0, misses = 0;
    progress_start("Mapping files", files->len);
    for (unsigned i = 0; i < files->len; i++) {
        uint32_t index = g_array_index(files, uint32_t, i);
        if (!needed && misses >= MOST_MISSES &&
            !format_by_extension(trace_file(report->trace, index)->path))
            continue;
        progress_update(i);
        g_autofree char *warning = find_layout(tally, index, needed);
        misses = tally->files[index].layout.layout ? 0 : misses + 1;
        if (warning && ++warnings <= MOST_WARNINGS)
            trace_selection_warn(report->selection, needed, "%s", warning);
    }
    progress_end();

    if (warnings > MOST_WARNINGS)
        trace_selection_warn(report->selection, needed, "%s more files could not be mapped",
                             human_count(warnings - MOST_WARNINGS).text);
    g_autofree char *titles = format_titles();
    if (needed && files->len && !report->layouts->len && !warnings)
        trace_selection_warn(report->selection, false,
                             "no file here has a known layout; objects and structures are named "
                             "in %s files, or by --extents",
                             titles);
}
