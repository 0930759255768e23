/* The figures that `check` holds a run to, in a file that is made to live in git. */
#pragma once

#include "analyzer/base/globs.h"
#include "analyzer/gate/snapshot.h"
#include "analyzer/input/input.h"

/* The member that makes a JSON file a baseline, and holds its version. */
#define BASELINE_MARK "readscope_baseline"
enum {
    BASELINE_VERSION = 1
};

enum glob_list {
    GLOBS_FOLD,
    GLOBS_INCLUDE,
    GLOBS_EXCLUDE,
    GLOB_LIST_COUNT,
};

/* Each is both an option of `check` and a member of the file. */
extern const char *const GLOB_LIST_NAMES[GLOB_LIST_COUNT];

/* How a run is measured for a baseline. Later checks take these from the file. */
typedef struct baseline_settings {
    GPtrArray *metrics;                /* strings, owned: those to gate */
    GPtrArray *globs[GLOB_LIST_COUNT]; /* strings, owned, and then NULL */
    char **formats;                    /* the names of those whose objects it knows; NULL for all */
    bool all_files;
    bool names_by_phase; /* files are told apart only from others in their phase */
    char *client;        /* from model_to_words, or NULL */
} BaselineSettings;

struct baseline_settings *baseline_settings_new(void);
void baseline_settings_free(struct baseline_settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BaselineSettings, baseline_settings_free)

/* Each does nothing for one that is there already. */
void baseline_settings_add_metric(struct baseline_settings *settings, const char *metric);
void baseline_settings_add_glob(struct baseline_settings *settings, enum glob_list list,
                                const char *glob);

static inline const char *const *baseline_globs(const struct baseline_settings *settings,
                                                enum glob_list list)
{
    return (const char *const *)settings->globs[list]->pdata;
}

/* It borrows from the settings. */
struct path_filter baseline_path_filter(const struct baseline_settings *settings);

/*
 * A glob that starts in the baseline's folder is stored as starting with "./", so that the two can
 * move together. Each gives a new string.
 */
char *glob_to_store(const char *glob, const char *baseline_path);
char *glob_from_store(const char *glob, const char *baseline_path);

/* Adds the metrics that are gated without being asked for. */
void baseline_settings_add_defaults(struct baseline_settings *settings,
                                    const struct snapshot *snapshot);

/* Adds the file's settings to `settings`, where those already given replace its own of that kind.
 * Only metrics and folds that do not start with a slash add up. */
struct snapshot *baseline_read(struct input *input, struct baseline_settings *settings,
                               GError **error);

/* The same figures always give the same bytes. */
void baseline_write(FILE *out, const char *path, const struct snapshot *snapshot,
                    const struct baseline_settings *settings);

/* Replaces only a baseline, however damaged, or a file with nothing in it. */
bool baseline_save(const char *path, const struct snapshot *snapshot,
                   const struct baseline_settings *settings, GError **error);
