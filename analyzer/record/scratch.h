/* A private folder for a trace that is reported and not kept. */
#pragma once

#include "analyzer/base/base.h"

typedef struct scratch_folder {
    char *path;
    char *trace; /* a place in it for the trace */
} ScratchFolder;

struct scratch_folder *scratch_folder_new(GError **error);

/* Removes it too if a signal ends this process. Call it after recording, which relays signals. */
void scratch_folder_guard(const struct scratch_folder *folder);

/* Frees only the memory, and leaves the folder for good. */
void scratch_folder_keep(struct scratch_folder *folder);

/* Removes it, with all that is in it. */
void scratch_folder_free(struct scratch_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScratchFolder, scratch_folder_free)
