/* Replays reads through any number of models at once, and counts the requests of each. */
#pragma once

#include "analyzer/simulate/cache.h"

/* `count` reads of one length, at offset, offset + stride and so on, all within the file. */
struct access {
    uint64_t offset;
    uint64_t length;
    int64_t stride;
    uint32_t count;
    uint32_t opening;
    uint32_t account;
};

/* What a part of the run is charged to. */
struct account {
    char *phase;
    char *path;            /* NULL when one account covers all of the phase's files */
    struct traffic wanted; /* the reads and loads themselves */
};

typedef struct simulation Simulation;

/* The models are copied. */
struct simulation *simulation_new(const struct model *models, size_t count);
void simulation_free(struct simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

/* Tells `listener` of each request. Meant for a simulation of one model. */
void simulation_listen(struct simulation *simulation, request_listener *listener, void *context);

/* Fails if a file of this size is beyond one of the models. */
bool simulation_admits(const struct simulation *simulation, const char *name, uint64_t size,
                       GError **error);

/* Each returns the number of what it adds, from 0. The file must last until it is closed. */
uint32_t simulation_add_account(struct simulation *simulation, const char *phase, const char *path);
uint32_t simulation_open(struct simulation *simulation, const struct remote_file *file);

void simulation_read(struct simulation *simulation, const struct access *access);

/* Ends every opening, whose numbers then start again. Counts are whole only after this. */
void simulation_close_all(struct simulation *simulation);

/* Counts a file towards the alternative of downloading everything that was read from. */
void simulation_add_download(struct simulation *simulation, uint64_t size);

size_t simulation_model_count(const struct simulation *simulation);
const struct model *simulation_model(const struct simulation *simulation, size_t model);
uint32_t simulation_account_count(const struct simulation *simulation);
const struct account *simulation_account(const struct simulation *simulation, uint32_t account);

struct traffic simulation_traffic(const struct simulation *simulation, size_t model,
                                  uint32_t account);
struct traffic simulation_total(const struct simulation *simulation, size_t model);
struct traffic simulation_wanted(const struct simulation *simulation);
struct traffic simulation_download(const struct simulation *simulation);
