/* Output files that appear whole or not at all, and never in the place of an input. */
#pragma once

#include "analyzer/base/base.h"

typedef struct output_file {
    FILE *stream;
    char *path;   /* as the user gave it */
    char *target; /* with links resolved; NULL for a device or pipe, which is written in place */
    char *draft;  /* NULL while the file has no name */
} OutputFile;

/* `inputs` ends with NULL, or is NULL. An input that is a folder guards the files in it. */
struct output_file *output_file_open(const char *path, const char *const *inputs, GError **error);

/* Stores what was written. For files that belong together, call it on all before any commit. */
bool output_file_sync(struct output_file *file, GError **error);

/* Puts the file in its place. Freeing it without this leaves what was there before. */
bool output_file_commit(struct output_file *file, GError **error);
void output_file_free(struct output_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)

/* All three steps. */
bool output_file_write(const char *path, const char *const *inputs, const char *bytes, size_t size,
                       GError **error);

/* Flushes standard output. False, with an error unless the reader went away, if any was lost. */
bool output_finish_stdout(GError **error);
