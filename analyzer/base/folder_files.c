#include "analyzer/base/folder_files.h"

#include <fts.h>

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

bool folder_visit_files(const char *folder, folder_visitor *visit, void *context, GError **error)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, compare_names);
    if (!walk)
        return fail_errno(error, folder);
    bool goes_on = true;
    for (const FTSENT *entry; goes_on && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            goes_on = visit(context, entry->fts_path, entry->fts_statp->st_size, error);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS ||
                 entry->fts_info == FTS_ERR)
            goes_on = fail(error, "%s: %s", entry->fts_path, g_strerror(entry->fts_errno));
    }
    fts_close(walk);
    return goes_on;
}
