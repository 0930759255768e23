#include "analyzer/base/globs.h"

#include <fnmatch.h>

bool glob_matches(const char *glob, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *subject = slash && !strchr(glob, '/') ? slash + 1 : path;
    return strcmp(glob, subject) == 0 || fnmatch(glob, subject, 0) == 0;
}

bool globs_match(const char *const *globs, const char *path)
{
    for (; globs && *globs; globs++)
        if (glob_matches(*globs, path))
            return true;
    return false;
}

bool globs_match_names(const char *const *globs, const char *path, const GSList *others)
{
    while (others && !globs_match(globs, others->data))
        others = others->next;
    return others || globs_match(globs, path);
}

enum path_verdict path_filter_judge_names(const struct path_filter *filter, const char *path,
                                          const GSList *others, bool is_runtime)
{
    if (globs_match_names(filter->exclude, path, others))
        return PATH_DROPPED;
    if (filter->include && *filter->include)
        return globs_match_names(filter->include, path, others) ? PATH_KEPT : PATH_DROPPED;
    return is_runtime && !filter->all ? PATH_RUNTIME : PATH_KEPT;
}

enum path_verdict path_filter_judge(const struct path_filter *filter, const char *path,
                                    bool is_runtime)
{
    return path_filter_judge_names(filter, path, NULL, is_runtime);
}

char *glob_quoted(const char *path)
{
    GString *quoted = g_string_new(NULL);
    for (; *path; path++) {
        if (strchr("*?[\\", *path))
            g_string_append_c(quoted, '\\');
        g_string_append_c(quoted, *path);
    }
    return g_string_free(quoted, FALSE);
}
