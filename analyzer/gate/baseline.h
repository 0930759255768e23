/* The figures that `check` holds a run to, in a file that is made to live in git. */
#pragma once

#include "analyzer/gate/snapshot.h"
#include "analyzer/input/input.h"

/* The member that makes a JSON file a baseline, and holds its version. */
#define BASELINE_MARK "readscope_baseline"
enum {
    BASELINE_VERSION = 1
};

/* How a run is measured for a baseline. Later checks take these from the file. */
typedef struct baseline_settings {
    GPtrArray *metrics; /* strings, owned: those to gate */
    GPtrArray *folds;   /* strings, owned, and then NULL */
    char *client;       /* from model_to_words, or NULL */
} BaselineSettings;

struct baseline_settings *baseline_settings_new(void);
void baseline_settings_free(struct baseline_settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BaselineSettings, baseline_settings_free)

/* Each does nothing for one that is there already. */
void baseline_settings_add_metric(struct baseline_settings *settings, const char *metric);
void baseline_settings_add_fold(struct baseline_settings *settings, const char *glob);

static inline const char *const *baseline_folds(const struct baseline_settings *settings)
{
    return (const char *const *)settings->folds->pdata;
}

/* Adds the metrics that are gated without being asked for. */
void baseline_settings_add_defaults(struct baseline_settings *settings,
                                    const struct snapshot *snapshot);

/* Adds the file's metrics and folds to `settings`, and sets its client. */
struct snapshot *baseline_read(struct input *input, struct baseline_settings *settings,
                               GError **error);

/* The same figures always give the same bytes. */
void baseline_write(FILE *out, const struct snapshot *snapshot,
                    const struct baseline_settings *settings);

/* Replaces only a baseline, however damaged, or a file with nothing in it. */
bool baseline_save(const char *path, const struct snapshot *snapshot,
                   const struct baseline_settings *settings, GError **error);
