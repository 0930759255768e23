/* Finds the layouts of a report's files, and says which could not be had. */
#include "analyzer/formats/recorded.h"
#include "analyzer/report/tally.h"

enum {
    MOST_WARNINGS = 5,
    /* Looking costs several reads of a file. After this many in a row that have no layout, only
     * files named like a format's get a look, unless the rows need layouts. */
    MOST_MISSES = 1000,
    /* Likewise, the later formats are looked for until the layouts hold this many blocks. */
    MOST_BLOCKS = 1 << 20,
    BLOCKS_PER_FILE = 100, /* what a layout costs before it has any */
};

struct search {
    struct tally *tally;
    bool is_needed; /* a file that cannot be mapped leaves the report incomplete */
    unsigned warnings;
    struct layout_wanted wanted;
    uint64_t blocks;
};

static bool find_layout(struct search *search, uint32_t index)
{
    struct report *report = search->tally->report;
    struct file_plan *plan = &search->tally->files[index];
    const struct trace_file *file = trace_file(report->trace, index);
    struct recorded_layout found = recorded_layout_find(report->trace, file, search->wanted);
    g_autofree char *warning = found.warning;
    if ((plan->layout = found.layout))
        g_ptr_array_add(report->layouts, found.layout);
    bool is_first = !found.format || format_is_among(found.format, FIRST_FORMATS);
    if (found.layout && !is_first)
        search->blocks += BLOCKS_PER_FILE + layout_block_count(found.layout);
    /* Programs do write arrays and archives, read them back and remove them. */
    if (found.change && !is_first && !report_needs_layouts(report))
        return false;
    if (recorded_layout_is_faulty(&found) && is_first)
        plan->layout_fault = g_string_chunk_insert(report->strings, warning);
    else if (search->is_needed && found.change && !warning)
        warning =
            g_strdup_printf("%s %s, so its bytes are not attributed", file->path, found.change);
    bool is_remark = !is_first && found.layout && !found.layout->is_partial;
    if (warning && ++search->warnings <= MOST_WARNINGS)
        trace_selection_warn(report->selection, search->is_needed && !is_remark, "%s", warning);
    return plan->layout;
}

void tally_find_layouts(struct tally *tally, const GArray *files)
{
    struct report *report = tally->report;
    bool by_layout = report_needs_layouts(report);
    struct search search = {tally, by_layout && !tally->request.with_subtotals,
                            .wanted = {tally->request.formats, .if_cheap = !by_layout}};
    g_autoptr(GArray) passed_over = array_of(uint32_t);
    progress_start("Mapping files", files->len);
    for (unsigned i = 0, misses = 0; i < files->len; i++) {
        uint32_t index = g_array_index(files, uint32_t, i);
        progress_update(i);
        if (search.wanted.if_cheap && search.blocks > MOST_BLOCKS) {
            search.wanted = (struct layout_wanted){.among = FIRST_FORMATS};
            trace_selection_warn(report->selection, false,
                                 "past the %s busiest files, only HDF5 and Spyre files are mapped; "
                                 "--by object maps all",
                                 human_count(i).text);
        }
        const struct file_format *named =
            format_by_extension(trace_file(report->trace, index)->path);
        if (search.is_needed || misses < MOST_MISSES ||
            (named && format_is_among(named, search.wanted.among)))
            misses = find_layout(&search, index) ? 0 : misses + 1;
        else
            g_array_append_val(passed_over, index);
    }
    /* Rows name the objects of all files, or of none. */
    for (unsigned i = 0; by_layout && report->layouts->len && i < passed_over->len; i++)
        find_layout(&search, g_array_index(passed_over, uint32_t, i));
    progress_end();

    if (search.warnings > MOST_WARNINGS)
        trace_selection_warn(report->selection, search.is_needed,
                             "%s more files could not be mapped",
                             human_count(search.warnings - MOST_WARNINGS).text);
    g_autofree char *titles = format_titles();
    if (search.is_needed && files->len && !report->layouts->len && !search.warnings)
        trace_selection_warn(report->selection, false,
                             "no file here has a known layout; objects and structures are named "
                             "in %s files, or by --extents",
                             titles);
}
