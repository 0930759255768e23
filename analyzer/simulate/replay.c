#include "analyzer/simulate/simulation.h"

#include "analyzer/base/id_map.h"
#include "analyzer/formats/recorded.h"
#include "analyzer/simulate/fit.h"

enum {
    LONGEST_STREAK = 256,
    LONG_RUN = 1024,     /* the trace's size bounds the work for shorter ones */
    LOOKS_IN_A_STEP = 8, /* of those that scan_step_limit counts */
};

/* Counting events tells when a file, an opening or a process is done, and can be forgotten. */
struct known_file {
    uint64_t events, sieved_reads;
    struct layout *layout;
    const struct reading_habits *habits;
    bool is_open;
};

struct known_opening {
    uint64_t events;
    struct remote_file remote;
};

struct known_process {
    uint64_t events;
    uint32_t first_cache;
};

struct replay {
    const struct trace *trace;
    struct trace_selection *selection;
    struct simulation *simulation;
    struct known_file *files;
    struct known_opening *openings;
    struct known_process *processes;
    /* Both maps number their keys as the simulation numbers what they stand for. */
    struct id_map caches;     /* by process and opening */
    struct id_map accounts;   /* by phase and file */
    uint32_t *phase_accounts; /* in place of that, or NULL */
    GArray *owners;           /* each cache's process */
    uint64_t buffer_fills;
    bool any_paged;
    struct files_met files_met;
    GPtrArray *warnings;
    uint64_t step_limit;
    uint64_t looks; /* at the loads of long runs */
};

/* A sweep has a page buffer only in its first model. */
static const struct model *first_model(const struct replay *replay)
{
    return &replay->simulation->clients[0].model;
}

static bool keeps_layouts(const struct replay *replay)
{
    return first_model(replay)->page_buffer || first_model(replay)->cache->needs_layout;
}

/* In a sweep, the other models would have to share it too. */
static bool spans_openings(const struct replay *replay)
{
    return replay->simulation->client_count == 1 && first_model(replay)->cache->spans_openings;
}

/* A file may grow after it is opened, and a block device has no size to begin with. */
static uint64_t size_of(const struct trace *trace, const struct trace_opening *opening)
{
    return MAX(opening->size, trace_file(trace, opening->file)->furthest_end);
}

static void open_cache(struct replay *replay, const struct trace_event *event)
{
    const struct trace_file *file = trace_file(replay->trace, event->file);
    struct known_file *known = &replay->files[event->file];
    struct remote_file *remote = &replay->openings[event->opening].remote;

    if (!known->is_open) {
        /* Only a model that follows a layout has any use for those of the later formats. */
        struct layout_wanted wanted = {
            .among = first_model(replay)->cache->needs_layout ? NULL : FIRST_FORMATS};
        g_auto(RecordedLayout) found = recorded_layout_find(replay->trace, file, wanted);

        known->is_open = true;
        known->layout = g_steal_pointer(&found.layout);
        known->habits = layout_habits(known->layout);
        files_met_add(&replay->files_met, file->path, known->layout);
        if (found.warning)
            g_ptr_array_add(replay->warnings, g_steal_pointer(&found.warning));
        traffic_add(&replay->simulation->download, 1, MAX(file->size, file->furthest_end));
    }
    *remote = (struct remote_file){
        .size = size_of(replay->trace, trace_opening(replay->trace, event->opening)),
        .page_size = known->layout ? layout_page_size(known->layout) : 0,
        .layout = keeps_layouts(replay) ? known->layout : NULL,
    };
    replay->any_paged |= remote->page_size != 0;
    simulation_open(replay->simulation, remote);
    g_array_append_val(replay->owners, event->process);
}

/* The sieve serves only contiguous datasets, and fills up wherever in one a smaller read starts. */
static bool fills_sieve(const struct known_file *known, uint64_t offset)
{
    struct layout_piece piece = layout_at(known->layout, offset);

    if (piece.kind != LAYOUT_RAW || piece.block == LAYOUT_NO_BLOCK)
        return false;

    const struct layout_block *block = &layout_blocks(known->layout)[piece.block];
    return block->detail != LAYOUT_DETAIL_CHUNK && block->length > known->habits->sieve_size;
}

static bool is_new_pair(struct id_map *map, uint32_t first, uint32_t second, uint32_t *number)
{
    uint32_t known = map->count;

    *number = id_map_number(map, (uint64_t)first << 32 | second);
    return *number == known;
}

static bool admits_run(struct replay *replay, const struct replayed_reads *run, const char *path)
{
    if (run->count < LONG_RUN)
        return true;
    replay->looks += simulation_estimate(replay->simulation, run);
    if (replay->simulation->error || replay->looks / LOOKS_IN_A_STEP <= replay->step_limit)
        return !replay->simulation->error;

    g_autofree char *cause = g_strconcat("runs of loads cross so many blocks of ", path, NULL);
    return fail_step_limit(&replay->simulation->error, replay->trace, cause);
}

/* For events of one cache and one phase. Returns that cache. */
static uint32_t replay_streak(struct replay *replay, const struct trace_event *first, size_t count)
{
    struct known_file *known = &replay->files[first->file];
    const char *path = trace_file(replay->trace, first->file)->path;
    struct remote_range reads[LONGEST_STREAK];
    size_t waiting = 0;
    uint32_t cache, account;

    if (is_new_pair(&replay->caches, first->process,
                    spans_openings(replay) ? first->file : first->opening, &cache))
        open_cache(replay, first);
    if (replay->phase_accounts)
        account = replay->phase_accounts[first->phase];
    else if (is_new_pair(&replay->accounts, first->phase, first->file, &account))
        simulation_add_account(replay->simulation, trace_phase(replay->trace, first->phase)->name,
                               path);
    FOR_EACH_IN(event, first, count) {
        if (known->layout && event->length && event->length == known->habits->sieve_size)
            known->sieved_reads += event->kind == EVENT_READ && fills_sieve(known, event->offset);
        if (event->count == 1) {
            reads[waiting++] = (struct remote_range){event->offset, event->offset + event->length};
            continue;
        }

        struct replayed_reads run = {event->offset, event->length, event->stride,
                                     event->count,  cache,         account};
        simulation_read_each(replay->simulation, cache, account, reads, waiting);
        waiting = 0;
        if (!admits_run(replay, &run, path))
            break;
        simulation_read(replay->simulation, &run);
    }
    simulation_read_each(replay->simulation, cache, account, reads, waiting);
    return cache;
}

static void add_streak(struct replay *replay, const struct trace_event *first, size_t count)
{
    const struct trace *trace = replay->trace;
    struct known_process *process = &replay->processes[first->process];
    struct known_opening *opening = &replay->openings[first->opening];
    struct known_file *file = &replay->files[first->file];

    if (!process->events)
        process->first_cache = replay->owners->len;
    /* The loads from a traced buffer are what range reads would replace its filling by. */
    replay->buffer_fills += first->fills_buffer ? count : 0;
    uint32_t cache = first->fills_buffer ? TRACE_NONE : replay_streak(replay, first, count);

    if ((opening->events += count) == trace_opening(trace, first->opening)->event_count &&
        cache != TRACE_NONE && !spans_openings(replay))
        simulation_close(replay->simulation, cache);
    if ((process->events += count) == trace_process(trace, first->process)->event_count)
        for (uint32_t i = process->first_cache; i < replay->owners->len; i++)
            if (g_array_index(replay->owners, uint32_t, i) == first->process)
                simulation_close(replay->simulation, i);
    if ((file->events += count) == trace_file(trace, first->file)->event_count &&
        !keeps_layouts(replay))
        g_clear_pointer(&file->layout, layout_free);
}

static bool are_alike(const struct trace_event *a, const struct trace_event *b)
{
    return a->opening == b->opening && a->process == b->process && a->phase == b->phase &&
           a->fills_buffer == b->fills_buffer;
}

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    struct replay *replay = state;

    for (size_t first = 0, end = 0; first < count && !replay->simulation->error; first = end) {
        while (end < MIN(count, first + LONGEST_STREAK) && are_alike(&events[first], &events[end]))
            end++;
        add_streak(replay, events + first, end - first);
    }
    return true;
}

static uint32_t *add_phase_accounts(struct simulation *simulation, const struct trace *trace)
{
    g_autoptr(GArray) order = trace_phases_in_order(trace);
    uint32_t *accounts = g_new(uint32_t, trace->phases->len);

    for (guint i = 0; i < order->len; i++) {
        uint32_t phase = g_array_index(order, uint32_t, i);

        accounts[phase] = simulation_add_account(simulation, trace_phase(trace, phase)->name, NULL);
    }
    return accounts;
}

struct replay *replay_start(struct scan *scan, struct simulation *simulation,
                            struct trace_selection *selection, enum replay_accounts accounts)
{
    const struct trace *trace = selection->trace;
    struct replay *replay = on_heap((struct replay){
        .trace = trace,
        .selection = selection,
        .simulation = simulation,
        .step_limit = scan_step_limit(trace),
        .files = g_new0(struct known_file, trace->files->len),
        .openings = g_new0(struct known_opening, trace->openings->len),
        .processes = g_new0(struct known_process, trace->processes->len),
        .phase_accounts =
            accounts == ACCOUNT_BY_PHASE ? add_phase_accounts(simulation, trace) : NULL,
        .owners = array_of(uint32_t),
        .warnings = pointers_freed_by(g_free),
    });
    FOR_EACH(const struct trace_opening, opening, trace->openings)
        if (selection->files[opening->file] == PATH_KEPT &&
            !simulation_admits(simulation, trace_file(trace, opening->file)->path,
                               size_of(trace, opening), &simulation->error))
            return replay;
    scan_add(scan, (struct sink){.selection = selection,
                                 .order = EVENTS_BY_PROCESS,
                                 .state = replay,
                                 .add = add_events});
    return replay;
}

static void warn_of_sieve(const struct replay *replay)
{
    uint32_t first = TRACE_NONE;
    uint64_t reads = 0;

    for (guint i = 0; i < replay->trace->files->len; i++) {
        reads += replay->files[i].sieved_reads;
        first = reads ? MIN(first, i) : first;
    }
    const struct reading_habits *habits = reads ? replay->files[first].habits : NULL;
    if (habits)
        trace_selection_warn(replay->selection, false, "%s: %s shows in %s read%s of %s %s",
                             trace_file(replay->trace, first)->path, habits->sieve_name,
                             human_count(reads).text, plural(reads),
                             human_size(habits->sieve_size).text, habits->sieve_advice);
}

bool replay_finish(struct replay *replay, GError **error)
{
    const struct model *model = first_model(replay);

    if (!replay->simulation->error)
        simulation_close_all(replay->simulation);
    if (replay->simulation->error)
        return fail(error, "%s", replay->simulation->error->message);
    warnings_add_all(replay->selection->warnings, replay->warnings);
    warn_of_misfit(replay->selection, model, replay->files_met);
    if (!model->cache->has_sieve)
        warn_of_sieve(replay);
    if (replay->buffer_fills)
        trace_selection_warn(replay->selection, false,
                             "%s: the loads from traced buffers are replayed in place of the %s "
                             "read%s that filled them",
                             replay->trace->path, human_count(replay->buffer_fills).text,
                             plural(replay->buffer_fills));
    if (model->page_buffer && !model->page_size && !replay->any_paged && !model->cache->knows_pages)
        trace_selection_warn(replay->selection, false,
                             "%s: no file is a paged HDF5 file, so the page buffer does nothing; "
                             "a file gets its pages when it is written",
                             replay->trace->path);
    return true;
}

void replay_free(struct replay *replay)
{
    replay->simulation->listener = NULL;
    simulation_close_all(replay->simulation);
    for (guint i = 0; i < replay->trace->files->len; i++)
        g_clear_pointer(&replay->files[i].layout, layout_free);
    free_all(replay->files, replay->openings, replay->processes);
    id_map_clear(&replay->caches);
    id_map_clear(&replay->accounts);
    free_all(replay->phase_accounts, replay->owners, replay->warnings, replay);
}
