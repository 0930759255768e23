#include "analyzer/record/installed.h"

#include "analyzer/base/error.h"
#include "analyzer/base/globs.h"

#include <glob.h>

char *installed_file_find(const char *name, GError **error)
{
    static const char *const PLACES[] = {".", "../lib*/readscope", "../lib/*/readscope"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(self), *quoted = glob_quoted(folder);
    char *path = NULL;
    for (size_t i = 0; !path && i < G_N_ELEMENTS(PLACES); i++) {
        g_autofree char *pattern = g_build_filename(quoted, PLACES[i], name, NULL);
        glob_t found = {0};
        if (glob(pattern, 0, NULL, &found) == 0)
            path = g_canonicalize_filename(found.gl_pathv[0], NULL);
        globfree(&found);
    }
    if (!path)
        error_set(error, ERROR_INPUT,
                  "%s: not found in %s, nor in ../lib/readscope or ../libexec/readscope beside it",
                  name, folder);
    return path;
}
