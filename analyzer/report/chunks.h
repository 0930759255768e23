/* Which chunks of a file's datasets were touched, and which more than once. */
#pragma once

#include "analyzer/layout/layout.h"
#include "analyzer/trace/events.h"

/* Of one dataset. */
struct chunk_use {
    uint32_t file;
    const char *object; /* the layout's string */
    uint64_t stored, touched, read_again;
    uint64_t unique_bytes;   /* of its chunks */
    uint64_t repeated_bytes; /* of its chunks, after their first time */
    uint64_t bytes;          /* all that was fetched of the dataset, its metadata included */
};

struct chunk_tally *chunk_tally_new(const struct layout *layout);

/* Adds `count` accesses of the event, rising by `step`, that lie within the piece's block. */
void chunk_tally_add(struct chunk_tally *tally, const struct trace_event *event,
                     const struct layout_piece *piece, uint64_t length, uint32_t step,
                     uint32_t count);

/* Starts fetching the memory that an access at `offset` will need. */
void chunk_tally_prefetch(const struct chunk_tally *tally, uint64_t offset);

/* Appends a struct chunk_use for each dataset with a touched chunk, and frees the tally. */
void chunk_tally_finish(struct chunk_tally *tally, uint32_t file, GArray *uses);
