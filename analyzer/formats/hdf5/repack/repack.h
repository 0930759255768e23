/* Rewrites and compares HDF5 files, by a helper program that alone loads libhdf5. */
#pragma once

#include "analyzer/base/base.h"
#include "analyzer/formats/hdf5/repack/protocol.h"

enum {
    DEFAULT_STEP_SECONDS = 60
};

struct repack_request {
    const char *input, *output; /* or the two to compare */
    const char *library;        /* or NULL */
    const char *const *chunks;  /* each DATASET=AxB, and then NULL; or NULL */
    uint64_t page_size;         /* 0 for none, or REPACK_CHOOSE_PAGES */
    const double *step_seconds; /* of CPU, for one step of libhdf5's; 0 for any, NULL for default */

    /*
     * A dry run. The output has the layout that it would have, but its chunks and contiguous data
     * may be holes, and it is not verified. Filtered chunks of a new shape may be sized by a
     * sample.
     */
    bool is_hollow;
    bool encodes_new_chunks; /* in a dry run, however many they are */
};

struct remark {
    char *subject, *text;
};

typedef struct repack_result {
    GArray *differences, *not_compared; /* struct remark */
    GPtrArray *warnings;
    char *version; /* libhdf5's */
#define MEMBER(name) uint64_t name;
    REPACK_NUMBERS(MEMBER)
#undef MEMBER
} RepackResult;

/* NULL if it refuses, and then there is no output. */
struct repack_result *hdf5_repack(const struct repack_request *request, GError **error);

/* NULL if it cannot even start on one of the files, or libhdf5 crashes. */
struct repack_result *hdf5_verify(const struct repack_request *request, GError **error);

void repack_result_free(struct repack_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepackResult, repack_result_free)
