/*
 * Findings about an HDF5 file. For a recorded program they rest on what it read. An audit asks
 * about the file itself, and knows how libhdf5 was set up.
 */
#pragma once

#include "analyzer/formats/findings.h"
#include "analyzer/formats/hdf5/walk/map.h"

/* Sources disagree about these, so each is an option. */
struct thresholds {
    uint64_t min_chunk, max_chunk;
    uint64_t max_regions; /* of metadata */
    uint64_t max_heaps;   /* among the data */
    uint64_t max_page;
};

enum {
    TINY_FILE = 100000, /* one request fetches it all, in about the time that any request takes */
};

/* What the findings hold that a repack could mend. */
struct faults {
    bool has_any_of_space, is_scattered, wants_pages;
    GPtrArray *unsound_chunks; /* their datasets, largest first */
};

struct judge_settings {
    struct thresholds thresholds;

    bool is_audit;          /* and only then the rest */
    uint64_t chunk_cache;   /* 0 if it is off */
    uint32_t dataset;       /* the name of the one that was read, or LAYOUT_NO_OBJECT */
    bool only_this_dataset; /* it was asked for, so the chunks of others are not judged */
    uint64_t rows;          /* read at a time, or 0 for all at once */
    struct faults *faults;  /* filled in with the findings */
};

extern const struct judge_settings DEFAULT_JUDGE_SETTINGS;
extern const struct format_judge HDF5_JUDGE;

/* A page buffer that suits a paged file. */
uint64_t page_buffer_size_for(const struct hdf5_map *map);

/* The rest is for this folder. */

struct chunk_cache {
    uint64_t bytes, slots;
};

struct block_use {
    uint64_t fetch : 62; /* of a chunk: its dataset's `fetches` when it last came whole, or 0 */
    uint64_t was_read : 1;
    uint64_t missed_cache : 1;
};

struct object_use {
    const struct hdf5_dataset *dataset; /* NULL unless it has chunks */
    uint64_t widest_slab;               /* the most chunks that one index of an axis lies in */
    uint64_t blocks_read;               /* of raw data */
    uint64_t fetches;                   /* of whole chunks */
    uint64_t session, fetches_before;   /* the latest that fetched one, and those before it */
    /* Fetches that only a larger cache would have saved, and the most chunks it had to hold. */
    uint64_t chunks_read_again, bytes_read_again, chunks_in_use;
    struct chunk_cache cache; /* the default of the libhdf5 that a recorded program used */
};

struct judge {
    const struct trace *trace;
    const struct layout *layout;
    const struct hdf5_facts *facts;
    struct judge_settings settings;

    uint64_t reads, metadata_reads, heap_reads;
    struct block_use *blocks;
    struct object_use *objects; /* by name */

    /* A session is one process's use of one opening of the file, and has its own caches. */
    uint64_t session;
    uint32_t process, opening;
};

bool block_is(const struct layout *layout, const struct layout_block *block, const char *structure);

/* A chunk may be longer than its dataset. */
static inline uint64_t chunk_extent(const struct hdf5_dataset *dataset, unsigned axis)
{
    return MIN(dataset->axes[axis].chunk, dataset->axes[axis].length);
}

/* How many chunks one index of this axis lies in. */
uint64_t chunks_across(const struct hdf5_dataset *dataset, unsigned axis);

/* Each appends to an array of struct finding. */
void check_space(const struct judge *judge, GArray *findings);
void check_chunks(const struct judge *judge, GArray *findings);
