/* Says what a trace lacks, and what to do about it. */
#include "analyzer/trace/selection.h"
#include "analyzer/trace/store.h"
#include "common/files.h"

static const int MOST_ALIKE = 5; /* further warnings of one kind are only counted */

#define USE_PTRACE "record with --engine ptrace"

static const struct {
    const char *cause;
    const char *remedy;
} GAPS[] = {
    [TRACE_GAP_NO_SPACE] = {"events were lost because the trace could not grow",
                            "free some disk space, raise ulimit -f, or record to another disk"},
    [TRACE_GAP_CHILD_UNTRACED] = {"a child process could not create its file in the trace",
                                  "record to a folder that it can write, or " USE_PTRACE},
    [TRACE_GAP_STATIC_PROGRAM] = {"a static program ran untraced", USE_PTRACE},
    [TRACE_GAP_SETUID_PROGRAM] = {"a setuid or otherwise privileged program ran untraced",
                                  USE_PTRACE " as root"},
    [TRACE_GAP_FOREIGN_PROGRAM] = {"a program that bypasses the preload library ran untraced",
                                   USE_PTRACE},
    [TRACE_GAP_UNHOOKED_SITE] = {"a system-call instruction could not be hooked", USE_PTRACE},
    [TRACE_GAP_UNGUARDED_MAPPING] = {"loads from a mapped file were not traced",
                                     "--exclude the file, or record with --loads off, if its "
                                     "loads do not matter"},
    [TRACE_GAP_UNKNOWN_LOAD] = {"an instruction ran whose loads could not be told",
                                "record with --loads page to count its pages"},
    [TRACE_GAP_ASYNC_QUEUE] = {"reads through an asynchronous queue were out of sight",
                               "have the program use another way to read, if it offers one"},
};

static void warn_gap(struct trace_selection *selection, struct gap gap)
{
    if (gap.kind >= G_N_ELEMENTS(GAPS))
        trace_selection_warn(selection, true, "incomplete: %s",
                             *gap.detail ? gap.detail : "the recorder missed some events");
    else if (*gap.detail)
        trace_selection_warn(selection, true, "incomplete: %s (%s); %s", GAPS[gap.kind].cause,
                             gap.detail, GAPS[gap.kind].remedy);
    else
        trace_selection_warn(selection, true, "incomplete: %s; %s", GAPS[gap.kind].cause,
                             GAPS[gap.kind].remedy);
}

static void warn_of_rest(struct trace_selection *selection, unsigned count)
{
    if (count > MOST_ALIKE)
        trace_selection_warn(selection, true, "incomplete: %s more like the above",
                             human_count(count - MOST_ALIKE).text);
}

/* Returns how many distinct ones there are. */
static unsigned warn_noted_gaps(struct trace_selection *selection, const struct path_filter *paths,
                                unsigned kind)
{
    GArray *gaps = selection->trace->store->gaps;
    g_autoptr(GHashTable) details = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < gaps->len; i++) {
        struct gap gap = g_array_index(gaps, struct gap, i);
        if (MIN(gap.kind, TRACE_GAP_OTHER) != kind)
            continue;
        if (kind == TRACE_GAP_UNGUARDED_MAPPING && gap.detail[0] == '/' &&
            path_filter_judge(paths, gap.detail, path_is_runtime(gap.detail)) != PATH_KEPT)
            continue;
        if (g_hash_table_add(details, (char *)gap.detail) &&
            g_hash_table_size(details) <= MOST_ALIKE)
            warn_gap(selection, gap);
    }
    warn_of_rest(selection, g_hash_table_size(details));
    return g_hash_table_size(details);
}

static void warn_gaps(struct trace_selection *selection, const struct path_filter *paths)
{
    const struct trace_store *store = selection->trace->store;
    uint64_t unnoted = 0, lost = 0;
    FOR_EACH(struct image, image, store->images) {
        unnoted |= image->header.gaps;
        lost += image->header.lost_events;
    }
    if (lost) {
        g_autofree char *detail = g_strdup_printf("%s of them", human_count(lost).text);
        warn_gap(selection, (struct gap){TRACE_GAP_NO_SPACE, detail});
        unnoted &= ~(1ULL << TRACE_GAP_NO_SPACE);
    }
    for (unsigned kind = 0; kind <= TRACE_GAP_OTHER; kind++) {
        bool flagged = kind < TRACE_GAP_OTHER ? unnoted >> kind & 1 : unnoted >> kind != 0;
        if (!warn_noted_gaps(selection, paths, kind) && flagged)
            warn_gap(selection, (struct gap){kind, ""});
    }
}

static uint32_t count_recorders(const struct trace_store *store)
{
    uint32_t count = 0;
    FOR_EACH(struct image, image, store->images)
        count += image_is_recorder(image);
    return count;
}

/* The census and the recorder's own file stand in where the manifest names no files. */
static uint32_t count_missing_files(const struct trace_store *store)
{
    if (store->files_missing)
        return store->files_missing;
    if (store->files_counted > store->files_found)
        return store->files_counted - store->files_found;
    return store->needs_recorder && !count_recorders(store) &&
           store->images->len == store->files_found;
}

/* Without stamps, another run shows as a second recorder, or as a late process with no parent. */
static bool mixes_runs(const struct trace_store *store)
{
    if (!store->needs_recorder || !store->images->len)
        return false;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    unsigned roots = 0;
    FOR_EACH(struct image, image, store->images) {
        const struct trace_file_header *header = &image->header;
        roots += g_hash_table_add(pids, GUINT_TO_POINTER(header->pid)) && !header->stamp &&
                 !g_hash_table_contains(pids, GUINT_TO_POINTER(header->parent_pid));
    }
    return count_recorders(store) > 1 ||
           (roots > 1 && store->files_counted && store->files_found > store->files_counted);
}

static void warn_strays(struct trace_selection *selection)
{
    const struct trace *trace = selection->trace;
    const GPtrArray *strays = trace->store->strays;
    for (unsigned i = 0; i < MIN(strays->len, MOST_ALIKE); i++)
        trace_selection_warn(selection, true,
                             "uncertain: in %s, %s, and is left out; remove it, or record again",
                             trace->path, (const char *)strays->pdata[i]);
    warn_of_rest(selection, strays->len);
    if (mixes_runs(trace->store))
        trace_selection_warn(selection, true,
                             "uncertain: %s holds files of more than one run; record it again, "
                             "with --job if several commands are to share it",
                             trace->path);
}

static void warn_damage(struct trace_selection *selection)
{
    static const char REMEDY[] = "copy or record the trace again";
    const struct trace *trace = selection->trace;
    const struct trace_store *store = trace->store;
    unsigned count = 0;
    for (unsigned i = 0; i < store->faults->len; i++)
        if (++count <= MOST_ALIKE)
            trace_selection_warn(selection, true, "incomplete: in %s, %s; %s", trace->path,
                                 (const char *)store->faults->pdata[i], REMEDY);
    FOR_EACH(const struct image, image, store->images)
        if ((image->is_cut || image->is_damaged) && ++count <= MOST_ALIKE)
            trace_selection_warn(
                selection, true, "incomplete: in %s, %s is %s at byte %s; %s", trace->path,
                image->name, image->is_cut ? "cut short" : "damaged",
                human_count(image->is_cut ? image->size : image->damage_offset).text, REMEDY);
    warn_of_rest(selection, count);

    if (store->unknown_opening != TRACE_NONE || trace_find_phase(trace, UNKNOWN_NAME) != TRACE_NONE)
        trace_selection_warn(selection, true,
                             "incomplete: some events are under " UNKNOWN_NAME
                             " because the name of their file or phase is missing from the trace");
    uint32_t missing = count_missing_files(store);
    if (missing)
        trace_selection_warn(selection, true,
                             "incomplete: %s is missing %s of the " TRACE_FILE_SUFFIX
                             " files that were recorded; %s",
                             trace->path, human_count(missing).text, REMEDY);
    else if (!count && !trace->processes->len)
        trace_selection_warn(selection, true,
                             "incomplete: %s holds no process; the command never started, or it "
                             "did not load the preload library and needs --engine ptrace",
                             trace->path);
}

static bool warn_unfinished(struct trace_selection *selection)
{
    const struct trace_store *store = selection->trace->store;
    FOR_EACH(const struct image, image, store->images) {
        if (image_is_recorder(image) && !image->exit.known && !image->is_cut) {
            trace_selection_warn(selection, true,
                                 "incomplete: 'readscope record' (pid %u) was killed or is still "
                                 "running, so the command may have read more; let it finish",
                                 image->header.pid);
            return true;
        }
    }
    return false;
}

static void warn_of_processes(struct trace_selection *selection)
{
    const struct trace *trace = selection->trace;
    uint32_t pid = writers_find_running(trace->store);
    if (pid)
        trace_selection_warn(selection, true,
                             "incomplete: process %u is still running, and may read more; wait for "
                             "it to end, or have the command wait for its children",
                             pid);
    else if ((pid = writers_find_unsettled(trace->store)))
        trace_selection_warn(selection, true,
                             "incomplete: process %u outlived the command, and %s does not hold "
                             "its end; use the trace where it was recorded, or copy it again",
                             pid, trace->path);
}

static void warn_estimates(struct trace_selection *selection)
{
    const struct trace *trace = selection->trace;
    const char *path = NULL;
    uint64_t reads = 0, files = 0;
    for (unsigned i = 0; i < trace->files->len; i++) {
        const struct trace_file *file = trace_file(trace, i);
        if (selection->files[i] == PATH_KEPT && file->estimated_reads) {
            path = files++ ? path : file->path;
            reads += file->estimated_reads;
        }
    }
    if (reads)
        trace_selection_warn(selection, true,
                             "uncertain: the offset or length of %s read%s of %s%s is estimated, "
                             "as happens when readers share a file position or a completion is out "
                             "of sight; 'readscope dump' marks them",
                             human_count(reads).text, plural(reads), path,
                             files > 1 ? " and other files" : "");
}

static void warn_unexplained(struct trace_selection *selection)
{
    const struct trace *trace = selection->trace;
    const struct image *worst = NULL;
    uint64_t bytes = 0;
    FOR_EACH(const struct image, image, trace->store->images) {
        if (image->process == TRACE_NONE || !selection->processes[image->process])
            continue;
        bytes += image->unexplained_bytes;
        if (!worst || image->unexplained_bytes > worst->unexplained_bytes)
            worst = image;
    }
    if (bytes)
        trace_selection_warn(selection, false,
                             "the kernel counted %s read that no traced call explains, most in %s; "
                             "if it makes its own system calls, " USE_PTRACE,
                             human_size(bytes).text, trace_process(trace, worst->process)->name);
}

void warnings_gather(struct trace_selection *selection, const struct path_filter *paths)
{
    warn_damage(selection);
    warn_strays(selection);
    if (!selection->is_running && !warn_unfinished(selection))
        warn_of_processes(selection);
    warn_gaps(selection, paths);
    warn_unwatched(selection, paths);
    warn_estimates(selection);
    warn_unexplained(selection);
    warn_of_network(selection);
    warn_of_overhead(selection);
    if (selection->trace->store->pages_missed_phase)
        trace_selection_warn(
            selection, true,
            "incomplete: under --loads page, a process that is already running does not count its "
            "pages afresh when an ancestor starts a phase for it; record with exact loads");
    if (selection->trace->store->stopped_early)
        trace_selection_warn(selection, false,
                             "recording stopped after --duration, and the command ran on");
    if (trace_find_phase(selection->trace, RENAMED_TOTAL) != TRACE_NONE)
        trace_selection_warn(
            selection, false,
            "the phase name 'total' is reserved, so that phase is shown as '" RENAMED_TOTAL "'");
    warnings_add_all(selection->warnings, selection->trace->cautions);
}
