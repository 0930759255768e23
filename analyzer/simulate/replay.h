/* Replays a trace's reads and loads. Each opening of a file, in each process, has its own cache. */
#pragma once

#include "analyzer/scan/scan.h"
#include "analyzer/simulate/simulation.h"

enum replay_accounts {
    ACCOUNT_BY_PHASE, /* in the order that the phases began */
    ACCOUNT_BY_PHASE_AND_FILE,
};

typedef struct replay Replay;

/* Adds a sink that feeds a new simulation, which must outlast the replay. */
struct replay *replay_start(struct scan *scan, struct simulation *simulation,
                            struct trace_selection *selection, enum replay_accounts accounts);

/*
 * After the scan: adds to the selection's warnings whatever makes the result doubtful. It fails for
 * a trace that is beyond the models, which does not stop the scan's other sinks.
 */
bool replay_finish(struct replay *replay, GError **error);
void replay_free(struct replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)
