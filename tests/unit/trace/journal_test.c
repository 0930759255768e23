#include "common/trace/load_codec.h"
#include "tests/unit/trace/builder.h"

TestSuite(journal, .init = folder_make, .fini = folder_remove);

enum {
    SOURCES = 5,
    WORDS = 96,
};

struct item {
    uint64_t offset;
    uint32_t source;
    struct load_shape shape;
};

/* Writes as translated code would. Source n has a width of n. */
struct scribe {
    struct recording *process;
    struct trace_journal *journal;
    uint64_t *words;
    size_t count;
    struct load_model model;
    struct load_node nodes[2 * (SOURCES + 1)];
    GArray *items;
};

static void start(struct scribe *scribe)
{
    *scribe = (struct scribe){.process = START(.pid = 1), .items = array_of(struct item)};
    struct trace_stream *stream = &scribe->process->stream;
    uint32_t file = note_file(scribe->process, "/data/a", UINT64_C(1) << 50);
    scribe->journal = trace_write_journal(stream, 0, WORDS, 60 << 10);
    scribe->journal->context = (struct trace_context){.pid = 1, .tid = 1};
    scribe->words = (uint64_t *)stream->cursor - WORDS;
    scribe->model.nodes = scribe->nodes;
    FOR_EACH_IN(node, scribe->nodes, COUNT_OF(scribe->nodes))
        *node = NEW_LOAD_NODE;
    for (int width = 1; width <= SOURCES; width++)
        cr_assert(trace_write_load_source(stream, (struct trace_load_source){file, 0, width}));
}

static size_t write_packed(struct scribe *scribe)
{
    uint8_t tokens[TRACE_PACKED_ROOM(WORDS)];
    size_t size = trace_pack_loads(&scribe->model, scribe->words, scribe->count, tokens).size;
    cr_assert(
        trace_write_packed_loads(&scribe->process->stream, scribe->journal->context, tokens, size));
    return size;
}

static size_t pack(struct scribe *scribe)
{
    size_t size = write_packed(scribe);
    memset(scribe->words, 0, WORDS * sizeof *scribe->words);
    scribe->journal->packed_count++;
    scribe->count = 0;
    return size;
}

static void add(struct scribe *scribe, struct item item)
{
    bool is_run = item.shape.count != 1;
    if (scribe->count + 1 + is_run > WORDS)
        pack(scribe);
    scribe->words[scribe->count++] =
        (uint64_t)load_node_of(item.source, is_run) << TRACE_OFFSET_BITS | item.offset;
    if (is_run)
        memcpy(&scribe->words[scribe->count++], &item.shape, sizeof item.shape);
    if (item.shape.count)
        g_array_append_val(scribe->items, item);
}

/* Stretches that the model can foresee, between others that it cannot. */
static void add_at_random(struct scribe *scribe, uint32_t seed, size_t stretches)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    while (stretches--) {
        uint64_t offset = g_rand_int(chance); /* apart, so that the draws have an order */
        offset = (1 << 24) + (offset << g_rand_int_range(chance, 0, 16));
        int period = g_rand_int_range(chance, 1, 9), noise = 1 << g_rand_int_range(chance, 0, 12),
            stride = g_rand_int_range(chance, -70, 70), has_runs = g_rand_boolean(chance);
        uint64_t alignment = 1 << g_rand_int_range(chance, 0, 8);
        for (int i = 0, end = g_rand_int_range(chance, 1, 200); i < end; i++) {
            offset += i % period ? 32 : g_rand_int_range(chance, 0, noise) + stride;
            struct item item = {
                i % period ? offset & -alignment : offset, 1 + i % period % SOURCES, {1, 0}};
            if (has_runs && i % 2)
                item.shape = (struct load_shape){noise > 64 ? i % 5 : 1000, stride};
            add(scribe, item);
        }
    }
}

/* Its loads in order, as a hash that does not depend on how they are split into runs. */
struct tally {
    uint64_t loads, hash;
};

static void tally_run(struct tally *tally, uint64_t offset, struct load_shape shape)
{
    for (uint32_t i = 0; i < shape.count; i++, offset += shape.stride)
        *tally = (struct tally){tally->loads + 1, (tally->hash ^ offset) * 0x9e3779b97f4a7c15 + 1};
}

static void assert_folder_holds(GArray *items)
{
    struct tally written[SOURCES + 1] = {0}, read[SOURCES + 1] = {0};
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(GArray) events = all_events(selection, EVENTS_BY_TIME);
    FOR_EACH(struct item, item, items)
        tally_run(&written[item->source], item->offset, item->shape);
    FOR_EACH(struct trace_event, event, events)
        tally_run(&read[MIN(event->length, SOURCES)], event->offset,
                  (struct load_shape){event->count, event->stride});
    cr_assert_arr_eq(read, written, sizeof read);
    g_array_unref(items);
    folder_empty();
}

static void assert_read_back(struct scribe *scribe)
{
    recording_close(scribe->process);
    assert_folder_holds(scribe->items);
}

/* Writer and reader share the model, so only stored bytes can show that it has changed. */
Test(journal, a_stored_sample_keeps_its_meaning)
{
    struct scribe scribe;
    start(&scribe);
    add_at_random(&scribe, 3, 30);
    pack(&scribe);
    g_autofree char *sample = NULL;
    gsize size;
    cr_assert(
        g_file_get_contents(SOURCE_DIR "/tests/data/packed-loads.events", &sample, &size, NULL));
    cr_assert(g_file_set_contents(recording_close(scribe.process), sample, size, NULL));
    assert_folder_holds(scribe.items);
}

Test(journal, loads_come_back_as_they_were_and_each_source_s_in_order)
{
    for (uint32_t seed = 0; seed < 30; seed++) {
        struct scribe scribe;
        start(&scribe);
        add_at_random(&scribe, seed, 40);
        assert_read_back(&scribe);
    }
}

Test(journal, a_kill_while_packing_counts_each_load_once)
{
    for (size_t cleared = 0; cleared <= WORDS; cleared += WORDS / 4) {
        struct scribe scribe;
        start(&scribe);
        add_at_random(&scribe, 1, 3);
        write_packed(&scribe);
        memset(scribe.words, 0, cleared * sizeof *scribe.words);
        assert_read_back(&scribe);
    }
}

Test(journal, a_run_in_a_loop_has_its_rounds)
{
    struct scribe scribe;
    start(&scribe);
    add(&scribe, (struct item){4096, 2, {TRACE_RUN_IN_LOOP + 3, 8}});
    scribe.journal->loop_origin = 10;
    scribe.journal->loop_step = -4;
    scribe.journal->loop_mark = 10 - 4 * 20;
    g_array_index(scribe.items, struct item, 0).shape.count = 23;
    assert_read_back(&scribe);
}

Test(journal, a_loop_within_a_loop_takes_little_room)
{
    struct scribe scribe;
    start(&scribe);
    for (uint64_t i = 0; i < 3 * (uint64_t)WORDS; i++)
        add(&scribe, (struct item){i / 3 * 144 + i % 3 * 32, 1, {1, 0}});
    cr_assert_leq(pack(&scribe), 12);
    assert_read_back(&scribe);
}

Test(journal, any_damaged_byte_leaves_a_trace_that_can_be_read)
{
    struct scribe scribe;
    start(&scribe);
    add_at_random(&scribe, 2, 4);
    uint8_t *first = (uint8_t *)scribe.journal - TRACE_SIZED_PREFIX;
    for (uint8_t *byte = first; byte < scribe.process->stream.cursor; byte++) {
        uint8_t change = 1 + (byte - first) * 37 % 255;
        *byte ^= change;
        g_autoptr(Trace) trace = open_folder();
        g_autoptr(TraceSelection) selection =
            trace_select(trace, &(struct trace_filter){.paths.all = true});
        g_autoptr(GArray) events = all_events(selection, EVENTS_BY_TIME);
        if (events->len != trace->event_count)
            cr_assert_fail("byte %td", byte - first);
        *byte ^= change;
    }
    assert_read_back(&scribe);
}
