/* Adds loads to the journal: as a run while they keep a stride, and else singly. */
#include "tracer/loads/record/journal.h"

enum {
    WORTHWHILE_RUN = 8, /* each takes a call-out */
    SHORT_RUNS_BEFORE_SINGLES = 2,
    SINGLES_BEFORE_A_RUN = 16,
};

static void judge_run(struct strand *strand)
{
    if (strand->run && strand->short_runs < SHORT_RUNS_BEFORE_SINGLES)
        strand->short_runs = strand->run->count < WORTHWHILE_RUN ? strand->short_runs + 1 : 0;
}

static void start_run(struct journal *journal, struct strand *strand, uint64_t offset,
                      struct load_shape shape)
{
    strand->run = (struct load_shape *)(journal->end + 1);
    strand->run_offset = offset;
    strand->stride = shape.stride;
    *strand->run = shape;
    in_this_order();
    *journal->end = strand->single_word + (UINT64_C(1) << TRACE_OFFSET_BITS) + offset;
    journal->after_runs = journal->end += WORDS_OF_A_RUN;
    if (!strand->is_listed) {
        strand->is_listed = true;
        strand->next_listed = journal->listed;
        journal->listed = strand;
    }
}

/* Whether its run can go on at the offset, with this stride. If so, that is now its stride. */
static bool lead_run_to(struct strand *strand, uint64_t offset, int64_t stride)
{
    struct load_shape *run = strand->run;
    if (!run || stride != (int32_t)stride || (run->count > 1 && stride != run->stride) ||
        offset != strand->run_offset + stride * run->count)
        return false;
    strand->stride = run->stride = stride;
    in_this_order();
    return true;
}

static bool singles_keep_a_stride(const struct journal *journal, const struct strand *strand,
                                  uint64_t offset)
{
    uint64_t later = strand->single_word + offset, stride = 0, found = 0;
    for (const uint64_t *word = journal->end; word-- > journal->words;) {
        if ((*word & ~TRACE_OFFSET_MASK) != strand->single_word)
            continue;
        if (found && later - *word != stride)
            return false;
        stride = later - *word;
        later = *word;
        if (++found == SINGLES_BEFORE_A_RUN)
            return true;
    }
    return false;
}

bool strand_takes_singles(const struct journal *journal, const struct strand *strand)
{
    return strand->short_runs >= SHORT_RUNS_BEFORE_SINGLES && journal->record;
}

void strand_prefer_singles(struct strand *strand, bool prefers)
{
    strand->short_runs = prefers ? SHORT_RUNS_BEFORE_SINGLES : 0;
}

void journal_add(struct journal *journal, struct recorder *recorder, struct strand *strand,
                 struct trace_load_source source, uint64_t offset)
{
    journal_follow(journal, recorder);
    bool is_same = journal->record && strand_is_bound(journal, strand, source);
    if (is_same && strand->run &&
        lead_run_to(strand, offset,
                    strand->run->count == 1 ? (int64_t)(offset - strand->run_offset)
                                            : strand->stride)) {
        strand->run->count++;
        return;
    }
    judge_run(strand);
    if (is_same && journal->end == journal->limit && singles_keep_a_stride(journal, strand, offset))
        strand->short_runs = 0;
    bool is_single = strand->short_runs >= SHORT_RUNS_BEFORE_SINGLES;
    if (!journal_bind(journal, recorder, &(struct loop_run){.strand = strand, .source = source}, 1,
                      is_single ? 1 : WORDS_OF_A_RUN))
        return;
    if (is_single)
        *journal->end++ = strand->single_word + offset;
    else
        start_run(journal, strand, offset, (struct load_shape){1, strand->stride ?: source.width});
}

/* Where both a word and the run may have taken it, they hold the same load. */
void journal_take_back(struct journal *journal, struct strand *strand, uint64_t word)
{
    if (!journal->record)
        return;
    if (journal->end > journal->after_runs && journal->end[-1] == word)
        *--journal->end = 0;
    else if (strand->run)
        strand->run->count--;
    strand->next = 0;
}

bool journal_begin_loop(struct journal *journal, struct recorder *recorder,
                        const struct loop_run *runs, size_t count, uint64_t origin, int64_t step)
{
    journal_follow(journal, recorder);
    if (!journal_bind(journal, recorder, runs, count, count * WORDS_OF_A_RUN))
        return false;
    journal->record->loop_mark = journal->record->loop_origin = origin;
    journal->record->loop_step = step;
    in_this_order();
    FOR_EACH_IN(run, runs, count) {
        struct strand *strand = run->strand;
        if (lead_run_to(strand, run->offset, run->stride))
            strand->run->count |= TRACE_RUN_IN_LOOP;
        else
            start_run(journal, strand, run->offset,
                      (struct load_shape){TRACE_RUN_IN_LOOP, run->stride});
    }
    return true;
}

uint32_t journal_end_loop(struct journal *journal, const struct loop_run *runs, size_t count,
                          size_t reached)
{
    uint32_t rounds = trace_journal_rounds(journal->record);
    for (size_t i = 0; i < count; i++) {
        uint32_t loads = rounds - (i >= reached);
        runs[i].strand->run->count += loads - TRACE_RUN_IN_LOOP;
        journal->looped += loads;
    }
    return rounds;
}
