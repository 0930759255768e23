/* A trace's files as a server would hold them, and what about them makes a forecast doubtful. */
#pragma once

#include "analyzer/simulate/simulation.h"
#include "analyzer/trace/events.h"

enum {
    SIEVE_SIZE = 64 << 10 /* libhdf5's default */
};

struct remote_files;

struct remote_files *remote_files_new(struct trace_selection *selection);
void remote_files_free(struct remote_files *files);

/* Gives one of the trace's openings a new cache in the simulation. */
void remote_files_open(struct remote_files *files, struct simulation *simulation, uint32_t opening);

/* Whether loads from the read's buffer were traced: those are what range reads would replace
 * it by. */
bool remote_files_fills_buffer(struct remote_files *files, const struct trace_event *read);

/* Takes note of a read of SIEVE_SIZE from a file that is open. */
void remote_files_check_sieve(struct remote_files *files, uint32_t file, uint64_t offset);

/* Adds to the selection's warnings. */
void remote_files_warn(const struct remote_files *files, const struct model *model);
