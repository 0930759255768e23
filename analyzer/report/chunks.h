/* Counts how the chunks of one file's objects were touched. For this folder only. */
#pragma once

#include "analyzer/coverage/coverage.h"
#include "analyzer/report/report.h"

struct chunk_tally *chunk_tally_new(const struct layout *layout, const struct trace_file *file,
                                    struct coverage *coverage);
void chunk_tally_free(struct chunk_tally *tally);

/* Each core counts in this many sums of its own, from zero. Adding them up merges them. */
size_t chunk_tally_sum_count(const struct chunk_tally *tally);

/* The accesses are those of the event that lie within the piece's block. */
void chunk_tally_add(const struct chunk_tally *tally, uint64_t *sums, struct coverage_inlet *inlet,
                     const struct trace_event *event, const struct layout_piece *piece,
                     const struct accesses *accesses);

/* Scattered accesses miss the processor's cache in a large layout, unless it is told ahead. */
void chunk_tally_prefetch(const struct chunk_tally *tally, const uint64_t *sums,
                          const struct accesses *all, size_t count);

/* Once the coverage is finished: appends a struct chunk_use for each object with a touched chunk.
 */
void chunk_tally_finish(const struct chunk_tally *tally, const uint64_t *sums, uint32_t file,
                        GArray *uses);
