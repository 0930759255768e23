/*
 * What some reads cost in a file, and would cost once it is repacked. Nothing is guessed about
 * either: a repack is rehearsed without its raw data, and libhdf5 is recorded as it reads that.
 */
#pragma once

#include "analyzer/formats/hdf5/findings/shapes.h"
#include "analyzer/formats/hdf5/reading/reading.h"
#include "analyzer/formats/hdf5/repack/repack.h"
#include "analyzer/simulate/forecast.h"

struct trial {
    const char *path;
    const char *copy; /* for a URL: a local file with its metadata, and holes for its data */
    const struct hdf5_map *map;
    const GByteArray *script;
    struct reading_setup reading;
    struct model client;
    struct pricing pricing;
    bool is_exact; /* encodes new chunks for its final rehearsal, however many they are */
    bool tunes;    /* also tries other settings of the client */
    const struct scratch_folder *scratch;
};

struct rechunking {
    const struct hdf5_dataset *dataset;
    uint64_t shape[HDF5_MAX_RANK];
};

/* The options of one repack. */
struct plan {
    GArray *rechunkings;
    uint64_t page_size; /* 0 for no pages, or REPACK_CHOOSE_PAGES until it is rehearsed */
    bool is_final;      /* otherwise a sample may size the new chunks that have filters */
};

typedef struct outcome {
    uint64_t size, page_size; /* of the file */
    bool is_sampled;          /* the sizes of some new chunks may not be exact */
    struct simulation *own;   /* of the trial's client */
    /* A sweep of fsspec's caches, or the client with any page buffer it can have; or NULL. */
    struct simulation *tuned;
    size_t best; /* of those models */
} Outcome;

void outcome_free(struct outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* Of a trace of the script in the file at `path`. Other files' reads are left out. */
struct outcome *outcome_of_trace(const struct trial *trial, const struct trace *trace,
                                 const char *path, GError **error);
struct outcome *outcome_as_it_is(const struct trial *trial, GError **error);

/* Fails, with only the cause, for a plan that `hdf5 repack` would refuse. */
struct outcome *outcome_of_plan(const struct trial *trial, struct plan plan, GError **error);

/*
 * The same, but a rechunking that is refused leaves the plan, with a warning. NULL if none is left,
 * or too many were refused.
 */
struct outcome *outcome_of_possible(const struct trial *trial, struct plan plan,
                                    GPtrArray *warnings);

struct read_cost {
    struct traffic reads, requests;
    double seconds;
};

/* Of one of the script's phases, or of all for NULL. */
struct read_cost outcome_cost(const struct trial *trial, const struct outcome *outcome,
                              const char *phase);
struct read_cost outcome_tuned_cost(const struct trial *trial, const struct outcome *outcome,
                                    const char *phase);

/* The line to paste: a new string. Its OUT is beside the file, and does not exist yet. */
char *plan_command(const struct trial *trial, struct plan plan);

/* For people: what it changes, and the file's size afterwards. */
void plan_describe(const struct trial *trial, struct plan plan, const struct outcome *after,
                   struct document *document);

/* DATASET=AxB, for --chunks; a new string. */
char *rechunking_option(const struct hdf5_map *map, const struct rechunking *rechunking);
