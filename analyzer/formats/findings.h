/* What makes a trace's reads of a file costly, as the file's format judges them. */
#pragma once

#include "analyzer/formats/format.h"
#include "analyzer/output/document.h"
#include "analyzer/trace/events.h"

enum {
    MOST_MEASURES = 6
};

/* Owns its summary, evidence and fix. */
struct finding {
    const char *kind;
    const char *object; /* or NULL */
    char *summary;
    char *evidence;
    char *fix; /* what to change and why; never a command, which could lose data */
    struct {
        const char *key;
        uint64_t value;
    } measures[MOST_MEASURES]; /* the evidence's numbers, for scripts */
    uint32_t least_files;      /* it holds only where this many files have it; 0 for any number */

    /* Only in a report's findings. Of several files, the one with the largest share is named. */
    const char *path, *phase, *caller;
    uint32_t files;
    uint64_t cost_ns; /* 0 if unknown */
};

void finding_clear(struct finding *finding);
GArray *finding_array_new(void);

/* Removes those that too few files have. */
void findings_drop_rare(GArray *found);

/* As the JSON member "findings". */
void findings_add_json(const GArray *found, struct document *document);

/* It sees the layout and never the file, so that a stored map gives the same findings. */
struct format_judge {
    /* Gives NULL and says why, for a layout that it cannot judge. `settings` may be NULL. */
    void *(*start)(const struct trace *trace, const struct layout *layout, const void *settings,
                   const char **why_not);
    /* Each selected event of the file: one process after another, each by time. */
    void (*add)(void *judge, const struct trace_event *event);
    /* Appends to an array of struct finding. Returns what it means if there are none. */
    const char *(*conclude)(const void *judge, GArray *findings);
    void (*free)(void *judge);
    /* Optional: false for a finding that costs nothing unless the file is read over a network. */
    bool (*matters_locally)(const struct finding *finding);
    bool takes_requests; /* `add` also gets those that brought bytes of the file */
};

typedef struct findings Findings;
struct findings *findings_new(const struct trace_selection *selection);
void findings_free(struct findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/*
 * Before the scan, and once for a file. False if the layout's format has no findings. The layout,
 * and the settings for its judge, which may be NULL, must outlive the findings.
 */
bool findings_watch(struct findings *findings, uint32_t file, const struct layout *layout,
                    const void *settings);
struct sink findings_sink(struct findings *findings);

/* A new array of those that matter for the reads as they were made. */
GArray *findings_of_local_reads(const struct findings *findings, uint32_t index);

/* The others, which would cost only over a network. */
GArray *findings_if_remote(const struct findings *findings, uint32_t index);

/* Why a watched file was not judged, or NULL. */
const char *findings_why_not(const struct findings *findings, uint32_t index);

/* Adds them for people, and as the JSON member "findings". False for a file that is not watched. */
bool findings_describe(const struct findings *findings, uint32_t file, struct document *document);
