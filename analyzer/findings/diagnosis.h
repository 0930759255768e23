/* What was slow in a run, which line caused it, and what to change. */
#pragma once

#include "analyzer/formats/findings.h"
#include "analyzer/report/report.h"

typedef struct diagnosis {
    const struct report *report;
    GArray *findings; /* struct finding, worst first, once the scan has run */

    /* For this folder. */
    struct causes *causes;
    struct findings *of_formats;
    const struct report_file **files; /* one, or NULL, for each of the trace's */
    struct stack_namer *namer;
    struct names callers;
    uint32_t *caller_of_stack; /* a number among those, plus 1; 0 until it is asked for */
} Diagnosis;

/* Adds its sinks to the scan, after the report's. */
struct diagnosis *diagnosis_start(struct scan *scan, const struct report *report);
void diagnosis_free(struct diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)

/* Adds the times of reads, the slowest, the costliest callers, and "findings" for JSON. */
void diagnosis_describe(struct diagnosis *diagnosis, struct document *document);

/* Adds the worst findings, for people. */
void diagnosis_advise(const struct diagnosis *diagnosis, size_t most, struct document *document);
