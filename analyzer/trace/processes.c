/* Joins images into processes, names them, and tells how the run ended. */
#include "analyzer/trace/store.h"

/* The processes that had one pid on one host, in turn. */
static GArray *holders_of(const struct trace *trace, uint32_t host, uint32_t pid, bool create)
{
    uint64_t id = (uint64_t)host << 32 | pid;
    GArray *holders = g_hash_table_lookup(trace->store->processes_by_id, &id);
    if (!holders && create) {
        holders = array_of(uint32_t);
        g_hash_table_insert(trace->store->processes_by_id, on_heap(id), holders);
    }
    return holders;
}

static uint32_t add_process(const struct trace *trace, struct trace_process process)
{
    uint32_t index = trace->processes->len;
    process.end_ns = process.start_ns;
    g_array_append_val(trace->processes, process);
    g_array_append_val(holders_of(trace, process.host, process.pid, true), index);
    return index;
}

/* Ranks in separate containers can share a host name and a pid. */
static bool is_exec_of(const struct image *image, const struct image *earlier)
{
    bool may_go_on = !earlier->exit.known || earlier->exit.ending == TRACE_END_EXEC;
    bool other_rank = image->header.rank >= 0 && earlier->header.rank >= 0 &&
                      image->header.rank != earlier->header.rank;
    return may_go_on && !*image->header.parent_file && !other_rank;
}

static void join_image(struct trace *trace, struct image *image, GPtrArray *last_images)
{
    const struct trace_file_header *header = &image->header;
    GArray *holders = holders_of(trace, image->host, header->pid, false);
    image->process = holders ? g_array_index(holders, uint32_t, holders->len - 1) : TRACE_NONE;
    if (!holders || !is_exec_of(image, last_images->pdata[image->process])) {
        image->process = add_process(trace, (struct trace_process){.host = image->host,
                                                                   .pid = header->pid,
                                                                   .parent_pid = header->parent_pid,
                                                                   .rank = -1,
                                                                   .start_ns = image->start_ns});
        g_ptr_array_add(last_images, NULL);
    }
    last_images->pdata[image->process] = image;

    if (!*image->command && image->parent != TRACE_NONE) {
        image->command = store_image(trace->store, image->parent)->command;
        image->program = store_image(trace->store, image->parent)->program;
    }
    struct trace_process *process = trace_process(trace, image->process);
    process->command = image->command;
    process->program = image->program;
    process->rank = header->rank >= 0 ? header->rank : process->rank;
    process->end_ns = MAX(process->end_ns, image->last_ns);
    trace->is_timed &= header->version > 1;
    trace->counts_disk &= header->version > 1 && !(header->flags & TRACE_DISK_UNKNOWN);
    trace->has_stacks |= header->has_stacks != 0;
    trace->traces_loads |= header->load_mode != TRACE_LOADS_OFF;
    trace->approximate |= header->load_mode == TRACE_LOADS_PAGE;
}

static void take_exit(struct trace *trace, struct trace_exit exit)
{
    if (exit.known && exit.ending != TRACE_END_EXEC && !trace_exit_failed(trace->exit))
        trace->exit = exit;
}

/* Under a bare LD_PRELOAD, the run ended as the processes with no parent in the trace did. */
static void find_exit(struct trace *trace)
{
    struct trace_store *store = trace->store;
    bool has_recorder = false;
    FOR_EACH(struct image, image, store->images)
        has_recorder |= image_is_recorder(image);
    FOR_EACH(const struct image, image, store->images) {
        if (has_recorder ? image_is_recorder(image)
                         : !holders_of(trace, image->host, image->header.parent_pid, false))
            take_exit(trace, image->exit);
        if (!*trace->command)
            trace->command = image->command;
    }
}

void processes_gather(struct trace *trace)
{
    g_autoptr(GPtrArray) last_images = g_ptr_array_new();
    FOR_EACH(struct image, image, trace->store->images) {
        image->process = TRACE_NONE;
        if (!image_is_recorder(image))
            join_image(trace, image, last_images);
        trace->records_requests |= image->header.flags & TRACE_RECORDS_REQUESTS;
        trace->duration_ns = MAX(trace->duration_ns, image->last_ns);
    }
    find_exit(trace);
}

/* A vfork child writes in its parent's file, before it has one of its own, if it ever does.
 * `record` writes in its own the requests that only its server saw. */
uint32_t process_of(const struct trace *trace, uint32_t image, uint32_t pid, uint64_t time_ns)
{
    const struct image *owner = store_image(trace->store, image);
    if (!pid || pid == owner->header.pid)
        return owner->process;

    GArray *holders = holders_of(trace, owner->host, pid, false);
    for (unsigned i = 0; holders && i < holders->len; i++) {
        uint32_t index = g_array_index(holders, uint32_t, i);
        if (i + 1 == holders->len || trace_process(trace, index)->end_ns >= time_ns)
            return index;
    }
    if (trace->store->sealed || image_is_recorder(owner))
        return TRACE_NONE;
    struct trace_process child = *trace_process(trace, owner->process);
    child.parent_pid = child.pid;
    child.pid = pid;
    child.start_ns = time_ns;
    child.reads_data = child.has_loads = false;
    child.event_count = 0;
    return add_process(trace, child);
}

uint32_t process_parent(const struct trace *trace, uint32_t process)
{
    const struct trace_process *child = trace_process(trace, process);
    const GArray *holders = holders_of(trace, child->host, child->parent_pid, false);
    uint32_t parent = TRACE_NONE;
    for (unsigned i = 0; holders && i < holders->len; i++)
        if (g_array_index(holders, uint32_t, i) < process)
            parent = g_array_index(holders, uint32_t, i);
    return parent;
}

static void name_process(const struct trace *trace, struct trace_process *process, GHashTable *uses)
{
    g_autoptr(GString) name = g_string_new(NULL);
    if (process->rank >= 0)
        g_string_append_printf(name, "rank %d: ", process->rank);
    g_string_append_printf(name, "%s (pid %u", *process->program ? process->program : "process",
                           process->pid);
    if (trace->hosts->len > 1)
        g_string_append_printf(name, " on %s", trace_host(trace, process->host)->name);
    g_string_append_c(name, ')');

    char *plain = g_string_chunk_insert_const(trace->store->strings, name->str);
    unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, plain)) + 1;
    g_hash_table_insert(uses, plain, GUINT_TO_POINTER(use));
    if (use > 1)
        g_string_append_printf(name, " #%u", use);
    process->name = g_string_chunk_insert_const(trace->store->strings, name->str);
}

/* A signal leaves no note in the process's own file, but `record` saw when its child ended. */
static void end_with_recorders(struct trace *trace)
{
    struct trace_store *store = trace->store;
    g_autoptr(GHashTable) recorder_by_pid = g_hash_table_new(NULL, NULL);
    FOR_EACH(struct image, image, store->images) {
        if (image_is_recorder(image)) {
            g_hash_table_insert(recorder_by_pid, GUINT_TO_POINTER(image->header.pid), image);
            continue;
        }
        const struct image *recorder =
            g_hash_table_lookup(recorder_by_pid, GUINT_TO_POINTER(image->header.parent_pid));
        struct trace_process *process = trace_process(trace, image->process);
        if (recorder && recorder->host == image->host && !image->exit.known)
            process->end_ns = MAX(process->end_ns, recorder->last_ns);
    }
}

void processes_finish(struct trace *trace)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    end_with_recorders(trace);
    FOR_EACH(struct trace_process, process, trace->processes) {
        name_process(trace, process, uses);
        trace->duration_ns = MAX(trace->duration_ns, process->end_ns);
    }
}

char *trace_exit_describe(struct trace_exit exit)
{
    if (!exit.known)
        return NULL;
    if (exit.ending == TRACE_END_EXIT)
        return g_strdup_printf("exited with status %d", exit.value);
    if (exit.ending != TRACE_END_SIGNAL)
        return g_strdup("ran on after recording stopped");
    static const char *const NAMES[] = {
        NULL,   "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
        "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
        "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
    const char *name = (size_t)exit.value < COUNT_OF(NAMES) ? NAMES[exit.value] : NULL;
    return name ? g_strdup_printf("was killed by SIG%s", name)
                : g_strdup_printf("was killed by signal %d", exit.value);
}
