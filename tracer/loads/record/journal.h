/*
 * Where translated code puts its loads: a record of the trace that holds a word for each, or two
 * for a run, and so is whole at any moment. When it is full, and before the thread leaves, its
 * words are packed into a further record and it is used again.
 */
#pragma once

#include "common/trace/load_codec.h"
#include "tracer/loads/record/folding.h"

enum {
    WORDS_OF_A_RUN = 2
};

/* A kill may come between any two stores, so what makes something count always goes last. */
static inline void in_this_order(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* One instruction's way into the journal. Starts zeroed. */
struct strand {
    /* Translated code extends the run, if the address is `next`: which is 0 once the run ends. */
    uint64_t next;
    int64_t stride;
    struct load_shape *run; /* or NULL */

    uint64_t run_offset;
    uint64_t single_word; /* plus an offset, it is a load that is in no run */
    struct trace_load_source source;
    uint32_t journal_number; /* that `single_word` belongs to */
    uint8_t short_runs;      /* in a row */
    bool is_listed;
    struct strand *next_listed;
};

static inline uint64_t strand_next_offset(const struct strand *strand)
{
    return strand->run_offset + strand->stride * strand->run->count;
}

/* A thread's. Starts zeroed. */
struct journal {
    uint64_t *end;                /* translated code adds a word here, if that is below `limit` */
    uint64_t *words, *limit;      /* these change only with the recorder's era */
    uint64_t *after_runs;         /* all words from here on are single loads */
    struct trace_journal *record; /* or NULL */
    struct trace_stream *stream;
    uint64_t era;
    uint32_t segment_count, number, source_count, fillings;
    uint64_t looped;       /* of the loads in its runs */
    struct strand *listed; /* all that have a run */
    struct load_model model;

    uint16_t source_slots[2 * (TRACE_MOST_SOURCES + 1)];
    uint8_t tokens[TRACE_PACKED_ROOM(TRACE_MOST_WORDS)];
    struct trace_load_source sources[TRACE_MOST_SOURCES + 1];
    struct load_node nodes[2 * (TRACE_MOST_SOURCES + 1)];
};

/* Call after the recorder was refreshed or the stream was used, before translated code runs. */
void journal_follow(struct journal *journal, struct recorder *recorder);

/* Ends all runs. What stays unpacked is not lost, but a reader may place it late. */
void journal_pack(struct journal *journal, struct recorder *recorder);

/* The offset is at most TRACE_OFFSET_MASK. Afterwards the caller sets strand->next. */
void journal_add(struct journal *journal, struct recorder *recorder, struct strand *strand,
                 struct trace_load_source source, uint64_t offset);

/* Whether its `single_word` stands for this source. */
bool strand_is_bound(const struct journal *journal, const struct strand *strand,
                     struct trace_load_source source);

/* Whether loads that do not extend its run should be added as single words. */
bool strand_takes_singles(const struct journal *journal, const struct strand *strand);

void strand_prefer_singles(struct strand *strand, bool prefers);

/* The strand's latest load, given as a single one, did not happen after all. Call this first. */
void journal_take_back(struct journal *journal, struct strand *strand, uint64_t word);

/* Tells the stream what was loaded last, which a wait for the disk is charged to. */
void journal_note_latest(const struct journal *journal);

/*
 * A loop makes one load of each of its runs in every round. It counts them all at once, by storing
 * to record->loop_mark: `origin` plus `step` for each round that it has begun.
 */
struct loop_run {
    struct strand *strand;
    struct trace_load_source source;
    uint64_t offset;
    int32_t stride;
};

/* Makes room for `needed` words, and readies the strands for their sources, all in one journal. */
bool journal_bind(struct journal *journal, struct recorder *recorder, const struct loop_run *runs,
                  size_t count, size_t needed);

/* False if the loop may not run. Call nothing else until it has ended. */
bool journal_begin_loop(struct journal *journal, struct recorder *recorder,
                        const struct loop_run *runs, size_t count, uint64_t origin, int64_t step);

/* The last round has made the loads of only the first `reached` runs. Returns the rounds begun. */
uint32_t journal_end_loop(struct journal *journal, const struct loop_run *runs, size_t count,
                          size_t reached);
