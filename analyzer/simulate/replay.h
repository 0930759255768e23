/* Replays a trace's reads and loads. Each opening of a file, in each process, has its own cache. */
#pragma once

#include "analyzer/simulate/simulation.h"
#include "analyzer/trace/selection.h"

enum replay_accounts {
    ACCOUNT_BY_PHASE, /* in the order that the phases began */
    ACCOUNT_BY_PHASE_AND_FILE,
};

/* Takes a new simulation. Adds to the selection's warnings whatever makes the result doubtful. */
bool replay_trace(struct simulation *simulation, struct trace_selection *selection,
                  enum replay_accounts accounts, GError **error);
