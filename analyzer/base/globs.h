/* Choosing files by --include and --exclude. */
#pragma once

#include "analyzer/base/base.h"

/* A glob with no '/' matches the file's name, otherwise its whole path, where * crosses '/'. */
bool glob_matches(const char *glob, const char *path);

/* `globs` ends with NULL, or is NULL. */
bool globs_match(const char *const *globs, const char *path);

/* A new glob that matches just this path. */
char *glob_quoted(const char *path);

/* Zeroed, it keeps every file but the runtime's. The lists are borrowed. */
struct path_filter {
    const char *const *include;
    const char *const *exclude;
    bool all;            /* keep runtime files too */
    bool all_by_default; /* the user did not ask for that */
};

enum path_verdict {
    PATH_KEPT,
    PATH_RUNTIME, /* left out only because it is a runtime file */
    PATH_DROPPED,
};

enum path_verdict path_filter_judge(const struct path_filter *filter, const char *path,
                                    bool is_runtime);

/* The same for a file that has other names, any of which a glob may match. */
enum path_verdict path_filter_judge_names(const struct path_filter *filter, const char *path,
                                          const GSList *others, bool is_runtime);
bool globs_match_names(const char *const *globs, const char *path, const GSList *others);
