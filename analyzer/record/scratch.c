#include "analyzer/record/scratch.h"

#include "analyzer/base/error.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

enum {
    OPEN_FOLDERS = 4
};

struct scratch_folder *scratch_folder_new(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "readscope-XXXXXX", NULL);
    if (!g_mkdtemp(path)) {
        error_set(error, ERROR_INPUT, "%s: cannot hold a temporary trace: %s; set TMPDIR",
                  g_get_tmp_dir(), g_strerror(errno));
        return NULL;
    }
    struct scratch_folder *folder = g_new(struct scratch_folder, 1);
    folder->trace = g_build_filename(path, "trace", NULL);
    folder->path = g_steal_pointer(&path);
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_folder_free(struct scratch_folder *folder)
{
    if (!folder)
        return;
    nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_free(folder->trace);
    g_free(folder->path);
    g_free(folder);
}
