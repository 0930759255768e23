#include "analyzer/formats/format.h"
#include "analyzer/formats/hdf5/archive/archive.h"
#include "analyzer/formats/hdf5/walk/map.h"

#include <fts.h>

/* The name counts too: a download that was cut to nothing must not vanish from the audit. */
static bool is_wanted(const char *path)
{
    if (format_by_extension(path) == format_named("hdf5"))
        return true;
    g_auto(RegularFile) file = regular_file_open(path, NULL);
    return file.descriptor >= 0 && hdf5_has_signature(&file);
}

GPtrArray *archive_list(const char *folder, const struct path_filter *filter, GError **error)
{
    /* A link to a file is audited, but one to a folder could lead out of the archive. */
    FTS *walk = access(folder, R_OK) != 0
                    ? NULL
                    : fts_open((char *[]){(char *)folder, NULL},
                               FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return fail_null(error, "%s: %s", folder, g_strerror(errno));
    GPtrArray *paths = pointers_freed_by(g_free);
    progress_start("Looking for HDF5 files", 0);
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        const char *path = entry->fts_path;
        bool is_unlisted = entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR;
        if (is_unlisted || (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
                            path_filter_judge(filter, path, false) == PATH_KEPT &&
                            is_wanted(path) && !g_file_test(path, G_FILE_TEST_IS_DIR)))
            g_ptr_array_add(paths, g_strdup(path));
        progress_update(paths->len);
    }
    progress_end();
    fts_close(walk);
    g_ptr_array_sort(paths, compare_texts);
    return paths;
}
