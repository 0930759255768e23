/* Shares of a run's cost, gathered by the line that they are due to. For this folder. */
#pragma once

#include "analyzer/findings/causes.h"
#include "analyzer/findings/diagnosis.h"

/* All that is known of one file. */
struct dossier {
    uint32_t file;
    const struct report_file *totals; /* zeros for one that was not read */
    bool is_runtime;
    const struct cause *causes;
    size_t cause_count;
    struct cause sum;
    const struct cause *busiest; /* by bytes */
    const struct visit *visits;
    size_t visit_count;
};

/* What its figures count is up to the check. */
struct share {
    uint64_t count, bytes, useful_bytes, cost_ns;
};

struct suspect {
    uint32_t caller;
    struct share sum;
    uint32_t file_count;
    const struct cause *largest;       /* its file and phase stand for them all */
    const struct cause *largest_named; /* of those with an object; or NULL */
    uint64_t weight, named_weight;
    uint32_t last_file;
};

typedef struct suspects {
    struct diagnosis *diagnosis;
    GArray *all;
    struct id_map numbers;
} Suspects;

#define suspects_new(diagnosis) ((struct suspects){diagnosis, array_of(struct suspect), {0}})
void suspects_clear(struct suspects *suspects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Suspects, suspects_clear)

/* Causes come by file. */
void suspects_add(struct suspects *suspects, const struct cause *cause, struct share share);

/* Steps to the next file, from a zeroed dossier. False after the last. */
bool dossier_next(const struct diagnosis *diagnosis, struct dossier *dossier);

/* These last as long as the diagnosis. The second gives NULL for none. */
const char *diagnosis_caller(struct diagnosis *diagnosis, uint32_t stack);
const char *diagnosis_object(const struct diagnosis *diagnosis, uint32_t file, uint32_t object);

/* The object that most of a suspect's cost in its file falls to; or NULL. */
const char *suspect_object(const struct diagnosis *diagnosis, const struct suspect *suspect);

/* "/x in a.h5", or "a.h5 and 3 other files"; a new string. */
char *suspect_subject(const struct diagnosis *diagnosis, const struct suspect *suspect);

/* checks.c: adds the findings that need no format. */
void checks_run(struct diagnosis *diagnosis);
