#include "analyzer/simulate/replay.h"

#include "analyzer/base/id_map.h"
#include "analyzer/simulate/remote_files.h"
#include "analyzer/trace/events.h"

struct replay {
    const struct trace *trace;
    struct simulation *simulation;
    struct remote_files *files;
    /* Both maps number their keys as the simulation numbers what they stand for. */
    struct id_map caches;     /* by process and opening */
    struct id_map accounts;   /* by phase and file */
    uint32_t *phase_accounts; /* in place of that, or NULL */
};

static bool is_new_pair(struct id_map *map, uint32_t first, uint32_t second, uint32_t *number)
{
    uint32_t known = map->count;

    *number = id_map_number(map, (uint64_t)first << 32 | second);
    return *number == known;
}

static void replay_event(struct replay *replay, const struct trace_event *event)
{
    struct access access = {event->offset, event->length, event->stride, .count = event->count};

    if (replay->trace->buffers->len && event->kind == EVENT_READ &&
        remote_files_fills_buffer(replay->files, event))
        return;
    if (is_new_pair(&replay->caches, event->process, event->opening, &access.opening))
        remote_files_open(replay->files, replay->simulation, event->opening);
    if (replay->phase_accounts)
        access.account = replay->phase_accounts[event->phase];
    else if (is_new_pair(&replay->accounts, event->phase, event->file, &access.account))
        simulation_add_account(replay->simulation, trace_phase(replay->trace, event->phase)->name,
                               trace_file(replay->trace, event->file)->path);
    if (event->length == SIEVE_SIZE && event->kind == EVENT_READ)
        remote_files_check_sieve(replay->files, event->file, event->offset);
    simulation_read(replay->simulation, &access);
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

static bool check_sizes(const struct simulation *simulation,
                        const struct trace_selection *selection, GError **error)
{
    const struct trace *trace = selection->trace;

    for (guint i = 0; i < trace->openings->len; i++) {
        const struct trace_opening *opening = trace_opening(trace, i);
        const struct trace_file *file = trace_file(trace, opening->file);

        if (selection->files[opening->file] == PATH_KEPT &&
            !simulation_admits(simulation, file->path, MAX(opening->size, file->furthest_end),
                               error))
            return false;
    }
    return true;
}

bool replay_trace(struct simulation *simulation, struct trace_selection *selection,
                  enum replay_accounts accounts, GError **error)
{
    const struct trace *trace = selection->trace;

    if (!check_sizes(simulation, selection, error))
        return false;

    struct replay replay = {
        .trace = trace,
        .simulation = simulation,
        .files = remote_files_new(selection),
        .phase_accounts =
            accounts == ACCOUNT_BY_PHASE ? add_phase_accounts(simulation, trace) : NULL,
    };
    g_autoptr(EventReader) reader = event_reader_new(
        selection, &(struct event_query){.order = EVENTS_BY_PROCESS, .progress = "Simulating"});
    const struct trace_event *events;

    for (size_t count; (count = event_reader_next(reader, &events));)
        for (size_t i = 0; i < count; i++)
            replay_event(&replay, &events[i]);
    simulation_close_all(simulation);
    remote_files_warn(replay.files, simulation_model(simulation, 0));
    remote_files_free(replay.files);
    id_map_clear(&replay.caches);
    id_map_clear(&replay.accounts);
    g_free(replay.phase_accounts);
    return event_reader_finish(reader, error);
}
