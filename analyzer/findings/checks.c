/* The habits that make reading slow, whatever the format. docs/findings.md gives the thresholds. */
#include "analyzer/findings/suspects.h"

enum {
    MANY_TINY_READS = 500,
    TINY_READS_OF_ONE_FILE = 16, /* fewer are a header, or a small file */
    MANY_OPENS = 32,
    OPENS_BY_ONE_PROCESS = 10,
    MANY_FAILURES = 200,
    MANY_RUNTIME_FAILURES = 3000, /* importing a large package makes a thousand */
    SLOW_RUNTIME_FAILURES_NS = 500 * 1000 * 1000,
    MANY_BYTES = 256 << 10,
    MUCH_READ_AHEAD = 4 << 20,
    PAGE_BYTES = 4096,
};

static uint64_t part_of(uint64_t whole, uint64_t part, uint64_t all)
{
    return all ? (unsigned __int128)whole * part / all : 0;
}

/* The cause with most of a figure. */
#define cause_with_most(dossier, figure)                                                           \
    ({                                                                                             \
        const struct cause *most = (dossier)->causes;                                              \
        FOR_EACH_IN(each, (dossier)->causes, (dossier)->cause_count)                               \
            most = each->figure > most->figure ? each : most;                                      \
        most;                                                                                      \
    })

/* Shares a file's figures among the causes of its reads. */
static void blame_readers(const struct dossier *file, struct suspects *suspects, struct share all)
{
    uint64_t read = file->sum.read_bytes, left = read;
    uint64_t repeated = all.bytes;
    FOR_EACH_IN(cause, file->causes, file->cause_count) {
        /* Of what is left, so that the shares add up. */
        struct share share = {cause->reads, part_of(all.bytes, cause->read_bytes, left),
                              part_of(all.useful_bytes, cause->read_bytes, left),
                              part_of(cause->wait_ns, repeated, read)};
        if (cause->read_bytes)
            suspects_add(suspects, cause, share);
        all.bytes -= share.bytes;
        all.useful_bytes -= share.useful_bytes;
        left -= cause->read_bytes;
    }
}

static void find_tiny_reads(const struct dossier *file, struct suspects *suspects)
{
    FOR_EACH_IN(cause, file->causes, file->cause_count)
        if (cause->tiny_reads && file->sum.tiny_reads >= TINY_READS_OF_ONE_FILE)
            suspects_add(suspects, cause,
                         (struct share){cause->tiny_reads, cause->tiny_bytes, 0, cause->tiny_ns});
}

static bool word_tiny_reads(struct share sum, const char *subject, struct finding *finding)
{
    *finding = (struct finding){
        .summary = g_strdup_printf("%s is read in tiny pieces", subject),
        .evidence =
            g_strdup_printf("%s reads of %s on average fetched %s.", human_count(sum.count).text,
                            human_size(sum.bytes / sum.count).text, human_size(sum.bytes).text),
        .fix = g_strdup("Read a large slice at once and loop over it in memory, or read through a "
                        "buffer. Each read is a system call here, and a round trip on a network."),
        .measures = {{"reads", sum.count}, {"bytes", sum.bytes}}};
    return sum.count >= MANY_TINY_READS;
}

/* Another phase or process may have its reasons, as an epoch has. */
static void find_rereads(const struct dossier *file, struct suspects *suspects)
{
    uint64_t unique = file->totals->counts.unique_bytes, repeated = 0;
    FOR_EACH_IN(visit, file->visits, file->visit_count)
        repeated += visit->bytes - MIN(visit->bytes, unique);
    if (repeated && repeated >= unique / 2)
        blame_readers(file, suspects, (struct share){.bytes = repeated, .useful_bytes = unique});
}

static bool word_rereads(struct share sum, const char *subject, struct finding *finding)
{
    *finding = (struct finding){
        .summary = g_strdup_printf("the same bytes of %s are read again and again", subject),
        .evidence = g_strdup_printf("%s reads fetched %s that the same process had read already.",
                                    human_count(sum.count).text, human_size(sum.bytes).text),
        .fix = g_strdup("Read them once and keep the result, or visit the data in the order in "
                        "which it is stored, so that the library's cache can hold it."),
        .measures = {{"reads", sum.count}, {"repeated_bytes", sum.bytes}}};
    return sum.bytes >= MANY_BYTES;
}

/* How many processes read at least half of what was read; and the bytes, each process's once. */
static struct share count_readers(const struct trace *trace, const struct dossier *file,
                                  bool *overlap)
{
    struct share readers = {.useful_bytes = file->totals->counts.unique_bytes};
    uint64_t bytes = 0, end_ns = 0;
    for (size_t i = 0; i < file->visit_count; i++) {
        const struct visit *visit = &file->visits[i];
        bytes += visit->bytes;
        if (i + 1 < file->visit_count && visit[1].process == visit->process)
            continue;
        if (bytes >= readers.useful_bytes / 2) {
            const struct trace_process *process = trace_process(trace, visit->process);
            readers.count++;
            readers.bytes += MIN(bytes, readers.useful_bytes);
            *overlap |= process->start_ns < end_ns;
            end_ns = MAX(end_ns, process->end_ns);
        }
        bytes = 0;
    }
    return readers;
}

static void find_shared_files(const struct dossier *file, struct suspects *suspects)
{
    bool overlap = false;
    struct share readers = count_readers(suspects->diagnosis->report->trace, file, &overlap);
    if (readers.count < (overlap ? 2 : 3) || readers.bytes < readers.useful_bytes * 3 / 2)
        return;
    readers.bytes -= readers.useful_bytes;
    readers.cost_ns = part_of(file->sum.wait_ns, readers.bytes, file->sum.read_bytes);
    suspects_add(suspects, cause_with_most(file, read_bytes), readers);
}

static bool word_shared_files(struct share sum, const char *subject, struct finding *finding)
{
    *finding = (struct finding){
        .summary = g_strdup_printf("every worker reads %s", subject),
        .evidence = g_strdup_printf("Processes read the same %s %s times over, which is %s more "
                                    "than once would be.",
                                    human_size(sum.useful_bytes).text,
                                    human_count(sum.count / finding->files).text,
                                    human_size(sum.bytes).text),
        .fix = g_strdup("Read it once before the workers are forked, or map it, or give each "
                        "worker only its own part."),
        .measures = {{"processes", sum.count / finding->files}, {"repeated_bytes", sum.bytes}}};
    return sum.bytes >= MANY_BYTES / 4;
}

static void find_reopenings(const struct dossier *file, struct suspects *suspects)
{
    size_t processes = 1;
    for (size_t i = 1; i < file->visit_count; i++)
        processes += file->visits[i].process != file->visits[i - 1].process;
    if (file->sum.opens < MAX(MANY_OPENS, OPENS_BY_ONE_PROCESS * processes) ||
        !counts_have_traffic(&file->totals->counts))
        return;
    FOR_EACH_IN(cause, file->causes, file->cause_count)
        if (cause->opens)
            suspects_add(suspects, cause, (struct share){cause->opens, .cost_ns = cause->open_ns});
}

static bool word_reopenings(struct share sum, const char *subject, struct finding *finding)
{
    *finding = (struct finding){
        .summary = g_strdup_printf("%s is reopened in a loop", subject),
        .evidence = g_strdup_printf("There were %s opens.", human_count(sum.count).text),
        .fix = g_strdup("Open it once, outside the loop. Each time, a library also reads the "
                        "file's header again, and starts with empty caches."),
        .measures = {{"opens", sum.count}}};
    return sum.count >= MANY_OPENS;
}

static void blame_failures(const struct dossier *file, struct suspects *suspects)
{
    FOR_EACH_IN(cause, file->causes, file->cause_count)
        if (cause->failures)
            suspects_add(suspects, cause,
                         (struct share){cause->failures, .cost_ns = cause->failure_ns});
}

static void find_failures(const struct dossier *file, struct suspects *suspects)
{
    if (!file->is_runtime)
        blame_failures(file, suspects);
}

static void find_runtime_failures(const struct dossier *file, struct suspects *suspects)
{
    if (file->is_runtime)
        blame_failures(file, suspects);
}

static bool word_failures(struct share sum, const char *subject, struct finding *finding)
{
    *finding = (struct finding){
        .summary = g_strdup("a storm of lookups fails"),
        .evidence =
            g_strdup_printf("%s lookups failed, of %s.", human_count(sum.count).text, subject),
        .fix = g_strdup("List the folder once and look names up in that list, or remember what "
                        "was missing. On a network file system each failure is a round trip."),
        .measures = {{"failed_lookups", sum.count}}};
    return sum.count >= MANY_FAILURES;
}

static bool word_runtime_failures(struct share sum, const char *subject, struct finding *finding)
{
    word_failures(sum, subject, finding);
    g_free(finding->fix);
    finding->fix = g_strdup("These are searches for libraries and modules. Shorten the search "
                            "path, such as PYTHONPATH or LD_LIBRARY_PATH, or import less.");
    return sum.count >= MANY_RUNTIME_FAILURES || sum.cost_ns >= SLOW_RUNTIME_FAILURES_NS;
}

/* No more than this was in the pages that were touched. */
static uint64_t touched_pages_bytes(const struct dossier *file)
{
    return file->totals->counts.unique_bytes + file->totals->counts.ranges * PAGE_BYTES;
}

static void find_unused_bytes(const struct dossier *file, struct suspects *suspects)
{
    const struct trace *trace = suspects->diagnosis->report->trace;
    const struct cause *sum = &file->sum;
    uint64_t filled = file->totals->counts.filled_bytes, used = file->totals->unique_loaded_bytes;
    uint64_t fetched = MIN(sum->prefetched_bytes, trace_file(trace, file->file)->size);
    if (used < MIN(filled, file->totals->counts.unique_bytes) / 4)
        suspects_add(suspects, cause_with_most(file, read_bytes),
                     (struct share){1, filled, used, part_of(sum->wait_ns, filled - used, filled)});
    else if (trace->traces_loads && touched_pages_bytes(file) < fetched / 4)
        suspects_add(
            suspects, cause_with_most(file, prefetched_bytes),
            (struct share){1, fetched, file->totals->counts.unique_bytes, sum->prefetch_ns});
}

static bool word_unused_bytes(struct share sum, const char *subject, struct finding *finding)
{
    *finding = (struct finding){
        .summary = g_strdup_printf("%s is read whole and hardly used", subject),
        .evidence =
            g_strdup_printf("%s was fetched, and %s of it used (%s).", human_size(sum.bytes).text,
                            human_size(sum.useful_bytes).text,
                            human_percentage((double)sum.useful_bytes / (double)sum.bytes).text),
        .fix =
            g_strdup("Read only the parts that are needed, or map the file without prefetching."),
        .measures = {{"fetched_bytes", sum.bytes}, {"used_bytes", sum.useful_bytes}}};
    return sum.bytes >= MANY_BYTES;
}

static void find_wasted_read_ahead(const struct dossier *file, struct suspects *suspects)
{
    uint64_t faulted = file->sum.faulted_bytes, needed = touched_pages_bytes(file);
    if (needed < faulted / 4)
        suspects_add(suspects, cause_with_most(file, faulted_bytes),
                     (struct share){file->sum.loads, faulted, needed,
                                    part_of(file->sum.fault_ns, faulted - needed, faulted)});
}

static bool word_wasted_read_ahead(struct share sum, const char *subject, struct finding *finding)
{
    *finding = (struct finding){
        .summary = g_strdup_printf("read-ahead is wasted on random loads from %s", subject),
        .evidence = g_strdup_printf("%s came from disk, for %s loads whose pages hold at most %s.",
                                    human_size(sum.bytes).text, human_count(sum.count).text,
                                    human_size(sum.useful_bytes).text),
        .fix = g_strdup("Call madvise with MADV_RANDOM on the mapping, or visit it in order."),
        .measures = {{"disk_bytes", sum.bytes}, {"needed_bytes", sum.useful_bytes}}};
    return sum.bytes >= MUCH_READ_AHEAD;
}

static const struct check {
    const char *kind;
    void (*find)(const struct dossier *file, struct suspects *suspects);
    /* Finds `files` filled in. False if it is too little to mention. */
    bool (*word)(struct share sum, const char *subject, struct finding *finding);
} CHECKS[] = {
    {"tiny-reads", find_tiny_reads, word_tiny_reads},
    {"reread", find_rereads, word_rereads},
    {"every-worker", find_shared_files, word_shared_files},
    {"reopened", find_reopenings, word_reopenings},
    {"failed-lookups", find_failures, word_failures},
    {"failed-lookups", find_runtime_failures, word_runtime_failures},
    {"hardly-used", find_unused_bytes, word_unused_bytes},
    {"wasted-read-ahead", find_wasted_read_ahead, word_wasted_read_ahead},
};

static void conclude(struct diagnosis *diagnosis, const struct check *check,
                     const struct suspect *suspect)
{
    const struct trace *trace = diagnosis->report->trace;
    g_autofree char *subject = suspect_subject(diagnosis, suspect);
    struct finding finding = {.files = suspect->file_count};
    if (!check->word(suspect->sum, subject, &finding)) {
        finding_clear(&finding);
        return;
    }
    finding.kind = check->kind;
    finding.object = suspect_object(diagnosis, suspect);
    finding.path = trace_file(trace, suspect->largest->file)->path;
    finding.phase = trace_phase(trace, suspect->largest->phase)->name;
    finding.caller = diagnosis->callers.texts->pdata[suspect->caller];
    finding.files = suspect->file_count;
    finding.cost_ns = suspect->sum.cost_ns;
    g_array_append_val(diagnosis->findings, finding);
}

void checks_run(struct diagnosis *diagnosis)
{
    struct suspects suspects[COUNT_OF(CHECKS)];
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++)
        suspects[i] = suspects_new(diagnosis);
    for (struct dossier file = {0}; dossier_next(diagnosis, &file);)
        for (size_t i = 0; i < COUNT_OF(CHECKS); i++)
            CHECKS[i].find(&file, &suspects[i]);
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        FOR_EACH(const struct suspect, suspect, suspects[i].all)
            conclude(diagnosis, &CHECKS[i], suspect);
        suspects_clear(&suspects[i]);
    }
}
