/* `hdf5 audit FOLDER`: the audits of many files, made by shards and merged. */
#pragma once

#include "analyzer/base/globs.h"
#include "analyzer/input/json.h"
#include "analyzer/output/document.h"

typedef struct archive {
    char *folder;
    char *listing; /* a digest of the names that were found, on which all shards must agree */
    uint64_t shard_count;
    GArray *shards;  /* of uint64_t: those that are in it, each below the count */
    GPtrArray *rows; /* of json_t: one for each file, as the JSON has them */
    GPtrArray *warnings;
    bool is_partial; /* of what was asked for */
} Archive;

struct archive *archive_new(void);
void archive_free(struct archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

struct archive_request {
    const char *folder;
    struct path_filter filter;
    uint64_t shard, shard_count;
    const char *const *options; /* for each file's audit; ends with NULL */
    const char *dataset;        /* or NULL */
};

/* "I/N". Shard N is shard 0, so that they may be counted from 0 or from 1. */
bool archive_parse_shard(const char *text, struct archive_request *request, GError **error);

/* Audits on all cores. A file that cannot be audited gets a row that says why. */
struct archive *archive_audit(const struct archive_request *request, GError **error);

/* Of results that were saved as JSON. `paths` ends with NULL. */
struct archive *archive_merge(char *const *paths, GError **error);

void archive_write(struct archive *archive, enum output_format format, FILE *out);

/*
 * The paths, in order, of the files in and below a folder that are HDF5 or are named as if they
 * were, and of the folders that cannot be listed. For this folder only.
 */
GPtrArray *archive_list(const char *folder, const struct path_filter *filter, GError **error);
