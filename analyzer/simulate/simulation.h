/* Replays reads through any number of models at once, on all cores, and counts their requests. */
#pragma once

#include "analyzer/scan/scan.h"
#include "analyzer/simulate/clients.h"

/* `count` reads of one length, at offset, offset + stride and so on, all within the file. */
struct replayed_reads {
    uint64_t offset;
    uint64_t length;
    int64_t stride;
    uint32_t count;
    uint32_t opening;
    uint32_t account;
};

/* What a part of the run is charged to. */
struct account {
    const char *phase;
    const char *path;      /* NULL when one account covers all of the phase's files */
    struct traffic wanted; /* the reads and loads themselves */
};

struct simulated_client {
    struct model model;
    GArray *accounts; /* struct traffic */
    GArray *caches;
};

typedef struct simulation {
    struct simulated_client *clients;
    size_t client_count;
    GArray *accounts;        /* struct account */
    struct traffic wanted;   /* in all accounts */
    struct traffic download; /* the alternative: each file that was read from, whole */
    /* Optional: is told of each request of a simulation of one model. */
    request_listener *listener;
    void *listener_context;
    GError *error; /* why the counts cannot be had; or NULL */
    struct replay_queue *queue;
} Simulation;

#define simulation_account(simulation, i)                                                          \
    (&g_array_index((simulation)->accounts, struct account, i))
#define simulation_traffic(simulation, model, account)                                             \
    g_array_index((simulation)->clients[model].accounts, struct traffic, account)

/* The models are copied. */
struct simulation *simulation_new(const struct model *models, size_t count);
void simulation_free(struct simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

/* Fails if a file of this size is beyond one of the models. */
bool simulation_admits(const struct simulation *simulation, const char *name, uint64_t size,
                       GError **error);

/* About how many times the models would have to look at a load of the run, at most. */
uint64_t simulation_estimate(const struct simulation *simulation, const struct replayed_reads *run);

/* Each returns the number of what it adds, from 0. The file must last until all are closed. */
uint32_t simulation_add_account(struct simulation *simulation, const char *phase, const char *path);
uint32_t simulation_open(struct simulation *simulation, const struct remote_file *file);

void simulation_read(struct simulation *simulation, const struct replayed_reads *run);
void simulation_read_each(struct simulation *simulation, uint32_t opening, uint32_t account,
                          const struct remote_range *reads, size_t count); /* some may be empty */

/* Frees the caches of an opening that has no more reads. It may be said twice. */
void simulation_close(struct simulation *simulation, uint32_t opening);

/* Counts are whole only after this. */
void simulation_close_all(struct simulation *simulation);
struct traffic simulation_total(const struct simulation *simulation, size_t model);

/* Replays a table of the ranges that one client read from one file. `warnings` owns its strings. */
bool replay_ranges(struct simulation *simulation, struct input *input, uint64_t file_size,
                   GPtrArray *warnings, GError **error);

/* Replays a trace's reads and loads. Each opening of a file, in each process, has its own cache. */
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
