/* `hdf5 advise`: the repack, if any, and the client's cache that suit a workload best. */
#pragma once

#include "analyzer/formats/hdf5/advice/workload.h"

typedef struct advice {
    struct trial trial;
    struct workload *workload;
    struct thresholds limits;
    struct library_facts library;

    /* Found by advice_find. */
    struct outcome *before;
    struct outcome *after; /* NULL if no repack is possible */
    struct plan plan;
    bool is_worthwhile;
} Advice;

bool advice_find(struct advice *advice, GError **error);
void advice_write(const struct advice *advice, enum output_format format, FILE *out);

/* Frees what was found. */
void advice_clear(struct advice *advice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Advice, advice_clear)
