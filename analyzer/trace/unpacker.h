/* Gets the loads out of a journal, and of the records that belong to it. For the cursor only. */
#pragma once

#include "analyzer/trace/cursor.h"
#include "common/trace/load_codec.h"

struct unpacked_load {
    uint64_t offset;
    struct load_shape shape;
    uint16_t source;
    uint16_t next; /* of its source; 0 for none */
};

struct unpacker {
    struct unpacked_load loads[TRACE_MOST_WORDS];
    uint32_t count, taken; /* of those */
    /* They are taken source by source, since sinks are quickest over events that are alike. */
    uint16_t firsts[TRACE_MOST_WORDS];
    uint32_t first_count, firsts_taken, next;
    uint16_t latest[TRACE_MOST_SOURCES + 1]; /* where each source's last load is, or was */

    struct trace_journal journal;
    GArray *words;           /* the journal's, up to the first unused one */
    GArray *sources, *nodes; /* the second is empty outside a journal */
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
