/*
 * How a trace used each block of a file, and the findings that several formats draw from that. A
 * format's judge is USAGE_JUDGE(conclude), whose `conclude` gets a struct usage.
 */
#pragma once

#include "analyzer/formats/findings.h"

enum {
    MANY_READS = 32, /* fewer cost little, however they fall */
};

struct block_usage {
    uint64_t reads;      /* that start in it */
    uint64_t read_bytes; /* of it, by any read */
    /* The most that one process took of it: processes share no memory to keep it in. */
    uint64_t most_read, most_loaded;

    bool was_sought; /* by a read that did not just go on from the last */

    uint32_t process;
    uint64_t read_here, loaded_here;
};

struct usage {
    const struct layout *layout;
    struct block_usage *blocks;
    uint64_t spread_loads, spread_bytes; /* in runs that step a page or more each time */

    uint64_t tail_end; /* of the last block, if that is metadata */
    uint64_t last_end;
    uint32_t last_opening;
};

void *usage_start(const struct trace *trace, const struct layout *layout, const void *settings,
                  const char **why_not);
void usage_add(void *state, const struct trace_event *event);
void usage_free(void *state);

// clang-format off
#define USAGE_JUDGE(function)                                                                      \
    (&(const struct format_judge){                                                                 \
        .start = usage_start, .add = usage_add, .conclude = (function), .free = usage_free,      \
        .takes_requests = true})
// clang-format on
#define USAGE_IS_FINE "the layout suits these reads"

/* `block` and `use` point to each block and its usage. */
// NOLINTBEGIN(bugprone-macro-parentheses): they declare variables
#define FOR_EACH_USE(block, use, usage)                                                            \
    FOR_EACH(const struct layout_block, block, (usage)->layout->blocks)                            \
        for (const struct block_usage *use =                                                       \
                 &(usage)->blocks[block - layout_blocks((usage)->layout)];                         \
             use; use = NULL)
// NOLINTEND(bugprone-macro-parentheses)

struct usage_sum {
    uint64_t blocks, bytes; /* all that are stored */
    uint64_t blocks_read, reads, read_bytes;
    bool was_sought;
};

void usage_sum_add(struct usage_sum *sum, const struct layout_block *block,
                   const struct block_usage *use);

/* Of the blocks of one structure; or for NULL, of all raw data. */
struct usage_sum usage_of_structure(const struct usage *usage, const char *structure);

/* A new array with a sum for each name: that of the object's raw data. */
struct usage_sum *usage_of_objects(const struct usage *usage);

/* Each of these appends at most one struct finding. */

/* A footer, an index or the like that one process fetched three times or more; of many, most. */
void find_metadata_read_again(const struct usage *usage, const char *structure, const char *fix,
                              GArray *findings);

/* Objects whose data one process read twice. `with_loads` is for readers that copy a mapping. */
void find_data_read_again(const struct usage *usage, const char *noun, bool with_loads,
                          const char *fix, GArray *findings);

/* For `reads` of chunks that hold `chunk_bytes` each before compression, where `least` would do. */
struct small_chunks {
    const char *plural_noun, *object, *fix;
    uint64_t chunks, reads, chunk_bytes, least;
};
void find_small_chunks(struct small_chunks small, GArray *findings);
