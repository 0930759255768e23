#include "tracer/loads/record/journal.h"

#include "tracer/loads/guards/meter.h"

enum {
    FEWEST_WORDS = 16,
    ROOM_WHEN_BUSY = 24 << 10, /* since each segment needs a journal, which learns anew */
    /* What counting a load in translated code adds, which nothing can time. */
    SINGLE_LOAD_PS = 3000,
    RUN_LOAD_PS = 1200,
    LOOP_LOAD_PS = 400,
};

static bool is_in_memory(const struct journal *journal)
{
    return journal->record && journal->stream->segment_count == journal->segment_count;
}

static void end_runs(struct journal *journal)
{
    for (struct strand *strand = journal->listed; strand; strand = strand->next_listed) {
        strand->next = 0;
        strand->run = NULL;
        strand->is_listed = false;
    }
    journal->listed = NULL;
    journal->end = journal->after_runs = journal->words;
    journal->looped = 0;
}

/* Its words stay in the trace as they are. */
static void abandon(struct journal *journal, struct recorder *recorder)
{
    end_runs(journal);
    journal->record = NULL;
    journal->number++;
    recorder_end_era(recorder);
}

static void stamp(struct journal *journal, const struct recorder *recorder)
{
    const struct trace_stream *stream = journal->stream;
    journal->record->context =
        (struct trace_context){recorder->now_ns, stream->pid, stream->tid, recorder->phase};
    journal->era = recorder->era;
}

static const uint64_t *latest_item(const struct journal *journal)
{
    return journal->end - (journal->end == journal->after_runs ? WORDS_OF_A_RUN : 1);
}

static const struct trace_load_source *source_of(const struct journal *journal, uint64_t word)
{
    return &journal->sources[(word >> TRACE_OFFSET_BITS) / 2];
}

void journal_note_latest(const struct journal *journal)
{
    if (journal->end == journal->words || !is_in_memory(journal))
        return;
    uint64_t word = *latest_item(journal);
    const struct trace_load_source *source = source_of(journal, word);
    trace_stream_note_load(journal->stream, source->file, source->stack, word & TRACE_OFFSET_MASK);
}

void journal_pack(struct journal *journal, struct recorder *recorder)
{
    size_t count = journal->end - journal->words;
    if (!count || !is_in_memory(journal))
        return;
    journal_note_latest(journal);
    struct packing packing =
        trace_pack_loads(&journal->model, journal->words, count, journal->tokens);
    meter_loaded(journal->stream->last_load.file,
                 (packing.singles * SINGLE_LOAD_PS + journal->looped * LOOP_LOAD_PS +
                  (packing.loads_in_runs - journal->looped) * RUN_LOAD_PS) /
                     1000);
    if (!trace_write_packed_loads(journal->stream, journal->record->context, journal->tokens,
                                  packing.size)) {
        abandon(journal, recorder);
        recorder_follow_stream(recorder);
        return;
    }
    in_this_order();
    memset(journal->words, 0, count * sizeof *journal->words);
    in_this_order();
    journal->record->packed_count++;
    end_runs(journal);
    stamp(journal, recorder);
}

void journal_follow(struct journal *journal, struct recorder *recorder)
{
    if (!journal->record)
        return;
    if (journal->stream != recorder->stream || !is_in_memory(journal))
        abandon(journal, recorder);
    else if (journal->end == journal->words)
        stamp(journal, recorder);
    else if (journal->era != recorder->era)
        journal_pack(journal, recorder);
}

/* A journal is as large as the last one proved to need, so a thread that loads little writes so. */
static bool begin(struct journal *journal, struct recorder *recorder, size_t needed)
{
    size_t last = journal->limit - journal->words;
    size_t words = MIN(journal->fillings ? 4 * last : last / 4, TRACE_MOST_WORDS);
    words = MAX(words, MAX(needed, FEWEST_WORDS));
    journal_pack(journal, recorder);
    abandon(journal, recorder);
    if (!recorder->stream)
        return false;
    /* At least the sources of all that is `needed` fit after it. */
    size_t room = words == TRACE_MOST_WORDS ? ROOM_WHEN_BUSY : words * sizeof *journal->words;
    journal->record = trace_write_journal(recorder->stream, recorder->now_ns, words, room);
    recorder_follow_stream(recorder);
    if (!journal->record)
        return false;
    journal->stream = recorder->stream;
    journal->segment_count = journal->stream->segment_count;
    journal->words = journal->end = journal->after_runs =
        (uint64_t *)journal->stream->cursor - words;
    journal->limit = journal->words + words;
    if (journal->source_count)
        memset(journal->source_slots, 0, sizeof journal->source_slots);
    journal->source_count = journal->fillings = 0;
    journal->nodes[0] = NEW_LOAD_NODE;
    journal->model = (struct load_model){.nodes = journal->nodes};
    stamp(journal, recorder);
    return true;
}

static inline bool make_room(struct journal *journal, struct recorder *recorder, size_t needed)
{
    if (journal->record && journal->end + needed > journal->limit) {
        journal->fillings++;
        if (journal->limit - journal->words < TRACE_MOST_WORDS)
            return begin(journal, recorder, needed);
        journal_pack(journal, recorder);
    }
    return journal->record || begin(journal, recorder, needed);
}

static bool are_alike(struct trace_load_source a, struct trace_load_source b)
{
    return a.file == b.file && a.stack == b.stack && a.width == b.width;
}

/* 0 if the journal can take no more. */
static uint32_t number_source(struct journal *journal, struct trace_load_source source)
{
    const size_t slots = COUNT_OF(journal->source_slots);
    size_t slot = (source.stack * 5 + source.file * 67 + source.width) % slots;
    for (; journal->source_slots[slot]; slot = (slot + 1) % slots)
        if (are_alike(journal->sources[journal->source_slots[slot]], source))
            return journal->source_slots[slot];
    if (journal->source_count == TRACE_MOST_SOURCES ||
        !trace_write_load_source(journal->stream, source))
        return 0;
    uint32_t number = journal->source_slots[slot] = ++journal->source_count;
    journal->sources[number] = source;
    journal->nodes[load_node_of(number, false)] = journal->nodes[load_node_of(number, true)] =
        NEW_LOAD_NODE;
    return number;
}

bool strand_is_bound(const struct journal *journal, const struct strand *strand,
                     struct trace_load_source source)
{
    return strand->single_word && strand->journal_number == journal->number &&
           are_alike(strand->source, source);
}

bool journal_bind(struct journal *journal, struct recorder *recorder, const struct loop_run *runs,
                  size_t count, size_t needed)
{
    if (!make_room(journal, recorder, needed))
        return false;
    for (size_t i = 0; i < count;) {
        struct strand *strand = runs[i].strand;
        if (strand_is_bound(journal, strand, runs[i].source)) {
            i++;
            continue;
        }
        uint64_t node = load_node_of(number_source(journal, runs[i].source), false);
        if (!node && !begin(journal, recorder, needed))
            return false;
        strand->run = NULL;
        strand->next = 0;
        strand->source = runs[i].source;
        strand->single_word = node << TRACE_OFFSET_BITS;
        strand->journal_number = journal->number;
        i = node ? i + 1 : 0;
    }
    return true;
}
