/* Compares reports and dump's lines, on random traces, with counts made byte by byte. */
#include "analyzer/dump/lines.h"
#include "analyzer/report/report.h"
#include "tests/unit/trace/builder.h"

#include <string.h>

TestSuite(report, .init = folder_make, .fini = folder_remove);

enum {
    FILE_SIZE = 4000,
    FILES = 2,
    ROUNDS = 300,
    STRIP_CELLS = 3,
};
static const char *const NAMES[] = {"a", "b", "c"};

static uint32_t below(GRand *random, uint32_t bound)
{
    return g_rand_int_range(random, 0, (int)bound);
}

/* One run, or several that interleave as an unrolled loop's do. */
static void write_runs(struct recording *process, GRand *random, uint32_t file)
{
    uint32_t lanes = 1 + below(random, 4), width = 1 << below(random, 3);
    uint32_t step = below(random, 2) ? lanes * width : below(random, 13);
    uint32_t start = below(random, FILE_SIZE / 2), room = FILE_SIZE - start - 5 * width;
    uint32_t count = 1 + below(random, step ? room / step : 5);
    bool falls = below(random, 3) == 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint32_t own = count - (count > 1 && below(random, 2));
        note_loads(process, file, start + lane * width + (falls ? (own - 1) * step : 0), width,
                   falls ? -(int32_t)step : (int32_t)step, own);
    }
}

static void write_random_trace(GRand *random)
{
    folder_empty();
    struct recording *process = START(.pid = 1);
    uint32_t files[FILES] = {note_file(process, "/a", FILE_SIZE),
                             note_file(process, "/b", FILE_SIZE)};
    for (uint32_t left = 1 + below(random, below(random, 2) ? 6 : 80); left > 0; left--) {
        if (below(random, 3) == 0)
            note_phase(process, NAMES[below(random, 3)], true);
        uint32_t file = files[below(random, FILES)], unit = 1 + below(random, 2) * 199;
        if (below(random, 2))
            note_read(process, file, unit * below(random, 10), unit * below(random, 10));
        else
            write_runs(process, random, file);
    }
    recording_close(process);
}

static struct layout *random_layout(GRand *random)
{
    struct layout *layout = layout_new();
    for (uint32_t at = below(random, 20), length; at < FILE_SIZE; at += length + below(random, 3)) {
        length = 1 + below(random, below(random, 2) ? 8 : 900);
        layout_add(layout, at, length, below(random, 2) ? LAYOUT_RAW : LAYOUT_METADATA,
                   NAMES[below(random, 3)], "/object");
    }
    layout_seal(layout, NULL, NULL);
    return layout;
}

struct truth {
    struct report_counts counts;
    uint32_t touches[FILES][FILE_SIZE];
};

/* `row` is keyed by phase and perhaps structure; NULL stands for the total. */
static void count_access(struct truth *truth, const struct report_row *row,
                         const struct layout *layout, const struct trace_event *event,
                         uint64_t offset, GHashTable *reads)
{
    for (uint64_t at = offset; at < offset + MAX(event->length, 1); at++) {
        struct layout_piece piece = layout ? layout_at(layout, at) : (struct layout_piece){0};
        if (row && row->keys[1] && strcmp(row->keys[1], layout_name(layout, piece.structure)) != 0)
            continue;
        bool is_read = event->kind == EVENT_READ;
        if (at == offset)
            ++*(is_read ? &truth->counts.reads : &truth->counts.loads);
        if (at == offset && is_read)
            g_hash_table_add(reads, GUINT_TO_POINTER(event->file << 30 | at << 15 | event->length));
        if (!event->length)
            return;
        ++*(is_read ? &truth->counts.read_bytes : &truth->counts.load_bytes);
        truth->counts.metadata_bytes += piece.kind == LAYOUT_METADATA;
        truth->counts.raw_bytes += piece.kind == LAYOUT_RAW;
        truth->counts.unattributed_bytes += piece.kind == LAYOUT_UNATTRIBUTED;
        truth->touches[event->file][at]++;
    }
}

static struct truth *count_by_hand(const GArray *events, const struct report_row *row,
                                   const struct layout *layout)
{
    struct truth *truth = g_new0(struct truth, 1);
    g_autoptr(GHashTable) reads = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < events->len; i++) {
        const struct trace_event *event = event_at(events, i);
        for (uint32_t n = 0; n < event->count && (!row || event->phase == row->phase); n++)
            count_access(truth, row, layout, event, event_offset_at(event, n), reads);
    }
    truth->counts.distinct_reads = g_hash_table_size(reads);
    for (unsigned file = 0; file < FILES; file++) {
        for (unsigned at = 0; at < FILE_SIZE; at++) {
            const uint32_t *touches = truth->touches[file];
            truth->counts.unique_bytes += touches[at] > 0;
            truth->counts.ranges += touches[at] && (at == 0 || !touches[at - 1]);
        }
    }
    return truth;
}

static bool counts_agree(const struct report_counts *a, const struct report_counts *b)
{
    return a->reads == b->reads && a->distinct_reads == b->distinct_reads &&
           a->read_bytes == b->read_bytes && a->loads == b->loads &&
           a->load_bytes == b->load_bytes && a->unique_bytes == b->unique_bytes &&
           a->ranges == b->ranges && a->metadata_bytes == b->metadata_bytes &&
           a->raw_bytes == b->raw_bytes && a->unattributed_bytes == b->unattributed_bytes;
}

static bool strip_agrees(const struct coverage_strip *strip, const uint32_t *touches)
{
    uint64_t touched[STRIP_CELLS] = {0}, unique[STRIP_CELLS] = {0};
    for (unsigned at = 0; at < FILE_SIZE; at++) {
        touched[at / strip->cell_size] += touches[at];
        unique[at / strip->cell_size] += touches[at] > 0;
    }
    return memcmp(touched, strip->touched_bytes, sizeof touched) == 0 &&
           memcmp(unique, strip->unique_bytes, sizeof unique) == 0;
}

Test(report, equals_a_count_of_every_byte)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned round = 0; round < ROUNDS; round++) {
        write_random_trace(random);
        g_autoptr(Trace) trace = open_folder();
        g_autoptr(Layout) layout = round % 3 ? NULL : random_layout(random);
        struct report_request request = {.keys = {KEY_PHASE, KEY_STRUCTURE},
                                         .key_count = layout && round % 2 ? 2 : 1,
                                         .extents = layout,
                                         .strip_cells = STRIP_CELLS};
        g_autoptr(Report) report = report_build(trace, &request, NULL);
        g_autoptr(GArray) events = all_events(report->selection, EVENTS_UNORDERED);

        g_autofree struct truth *total = count_by_hand(events, NULL, layout);
        cr_assert(counts_agree(&report->total, &total->counts), "round %u", round);
        for (unsigned i = 0; i < report->files->len; i++)
            cr_assert(strip_agrees(report_file(report, i)->strip,
                                   total->touches[report_file(report, i)->file]),
                      "round %u", round);
        for (unsigned i = 0; i < report->rows->len; i++) {
            const struct report_row *row = report_row(report, i);
            g_autofree struct truth *truth = count_by_hand(events, row, layout);
            cr_assert(counts_agree(&row->counts, &truth->counts), "round %u, %s", round, row->name);
        }
    }
}

static bool count_line(void *context, const struct trace_event *event, struct line line)
{
    struct truth *seen = context;
    if (event->kind == EVENT_LOAD) {
        seen->counts.loads += line.count;
        seen->counts.load_bytes += line.bytes;
    }
    for (uint64_t at = line.offset; at < MIN(line.offset + line.length, FILE_SIZE); at++)
        seen->touches[event->file][at]++;
    seen->counts.ranges++;
    return true;
}

static struct truth *count_lines(const struct trace_selection *selection)
{
    struct truth *seen = g_new0(struct truth, 1);
    cr_assert(fold_events(selection, KINDS_OF_ACCESS, (struct line_taker){seen, .emit = count_line},
                          NULL));
    return seen;
}

Test(report, folded_lines_touch_the_same_bytes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (unsigned round = 0; round < ROUNDS; round++) {
        write_random_trace(random);
        g_autoptr(Trace) trace = open_folder();
        g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
        g_autoptr(GArray) events = all_events(selection, EVENTS_UNORDERED);
        g_autofree struct truth *truth = count_by_hand(events, NULL, NULL);
        g_autofree struct truth *seen = count_lines(selection);

        unsigned differences = 0;
        for (unsigned file = 0; file < FILES; file++)
            for (unsigned at = 0; at < FILE_SIZE; at++)
                differences += !truth->touches[file][at] != !seen->touches[file][at];
        cr_assert(!differences && seen->counts.loads == truth->counts.loads &&
                      seen->counts.load_bytes == truth->counts.load_bytes,
                  "round %u", round);
    }
}

/* Expanded, these would take minutes. */
Test(report, billions_of_strided_loads_stay_folded, .timeout = 30)
{
    const uint64_t count = 4000000000;
    struct recording *process = START(.pid = 1);
    uint32_t file = note_file(process, "/a", 0);
    for (unsigned lane = 0; lane < 4; lane++)
        note_loads(process, file, 32 * lane, 32, 128, count);
    note_loads(process, note_file(process, "/b", 0), 0, 8, 24, count);
    recording_close(process);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(Report) report =
        report_build(trace, &(struct report_request){.strip_cells = 9}, NULL);
    cr_assert_eq(report->total.unique_bytes, (128 + 8) * count);
    cr_assert_eq(report->total.ranges, 1 + count);

    g_autoptr(TraceSelection) copied = trace_select(
        trace, &(struct trace_filter){.paths.include = (const char *const[]){"a", NULL}});
    g_autofree struct truth *seen = count_lines(copied);
    cr_assert(seen->counts.loads == 4 * count && seen->counts.ranges < 10);
}

/* A matrix product: each row of the result goes down every column again. */
Test(report, repeated_columns_cost_no_more_than_once, .timeout = 30)
{
    const uint64_t side = 700, row_size = 16 * side;
    struct recording *process = START(.pid = 1);
    uint32_t file = note_file(process, "/a", 0);
    for (uint64_t row = 0; row < side; row++) {
        note_read(process, file, row * row_size, 1);
        for (uint64_t column = 0; column < side; column++)
            note_loads(process, file, 16 * column, 8, row_size, side - row % 3);
    }
    recording_close(process);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(Report) report = report_build(trace, &(struct report_request){0}, NULL);
    cr_assert_eq(report->total.unique_bytes, 8 * side * side);
    cr_assert_eq(report->total.ranges, side * side);
}

Test(report, ranges_past_4_gib_count_in_full)
{
    const uint64_t length = 5ULL << 30;
    struct recording *process = START(.pid = 1);
    uint32_t file = note_file(process, "/a", 0);
    note_read(process, file, 1, length);
    note_read(process, file, 1, length);
    trace_write_load_range(&process->stream, 5,
                           (struct trace_load_range){0, file, 0, length, length});
    recording_close(process);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(Report) report = report_build(trace, &(struct report_request){0}, NULL);
    cr_assert_eq(report->total.unique_bytes, 2 * length - 1);
    cr_assert(report->total.distinct_reads == 1 && report->total.ranges == 1);
    cr_assert_eq(report->total.load_bytes, length);
}
