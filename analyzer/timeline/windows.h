/* When each phase and stage was under way, as arrays of struct trace_window. */
#pragma once

#include "analyzer/timeline/timeline.h"

typedef struct phase_windows {
    GPtrArray *of_phase;
    GArray *total;  /* cut where phases meet, so that their energies add up to its */
    GArray *owners; /* for each of those, the phase that began first */
} PhaseWindows;

struct phase_windows *phase_windows_new(const struct trace_selection *selection);
void phase_windows_free(struct phase_windows *windows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PhaseWindows, phase_windows_free)

/* The phase that the run was in, or TRACE_NONE. */
uint32_t phase_windows_find(const struct phase_windows *windows, uint64_t time_ns);

/* When any request was in one of the stages, which are a bit for each index into ib_stages. */
GArray *timeline_stage_windows(const struct timeline *timeline, unsigned stages);

/* The part of a stage's time that lies in the run. */
struct trace_window timeline_window_of(const struct timeline *timeline,
                                       const struct ib_stage_time *time);

/* What both have in common; `limits` may be NULL for all time. */
GArray *windows_within(const GArray *windows, const GArray *limits);
