/* Gets the loads out of a journal, and of the records that belong to it. For the cursor only. */
#pragma once

#include "analyzer/trace/cursor.h"
#include "common/trace/load_codec.h"

struct unpacked_load {
    uint64_t offset;
    struct load_shape shape;
    struct trace_load_source source;
};

struct unpacker {
    struct unpacked_load loads[TRACE_MOST_WORDS];
    uint32_t count, taken; /* of those; the second is the caller's */

    struct trace_journal journal;
    GArray *words;           /* the journal's, up to the first unused one */
    GArray *sources, *nodes; /* empty outside a journal */
    struct load_model model;
    uint32_t packed_count;
};

struct unpacker *unpacker_new(void);
void unpacker_free(struct unpacker *unpacker);
void unpacker_reset(struct unpacker *unpacker);

/* Each takes a record of its kind, and is false at damage. The last fills `loads`. */
bool unpacker_take_journal(struct unpacker *unpacker, const struct sized_record *record);
bool unpacker_take_source(struct unpacker *unpacker, const struct sized_record *record);
bool unpacker_take_packed(struct unpacker *unpacker, const uint8_t *tokens, size_t size);

/* Fills `loads` with those that were never packed, and ends the journal. */
void unpacker_finish_journal(struct unpacker *unpacker);
