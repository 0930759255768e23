/* Reports on traces that are hard to count. */
#include "analyzer/report/report.h"
#include "tests/unit/trace/builder.h"

#include <string.h>

TestSuite(counting, .init = folder_make, .fini = folder_remove);

static const int32_t PRIMES[] = {101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151, 157};

static struct trace *trace_of_unrelated_strides(uint32_t count)
{
    struct recording *process = START(.pid = 1);
    uint32_t file = note_file(process, "/sieve", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(PRIMES); i++)
        note_loads(process, file, 0, 1, PRIMES[i], count);
    recording_close(process);
    return open_folder();
}

Test(counting, billions_of_unrelated_strides_are_refused_at_once, .timeout = 30)
{
    g_autoptr(Trace) trace = trace_of_unrelated_strides(4000000000);
    g_autoptr(GError) error = NULL;
    cr_assert_null(report_build(trace, &(struct report_request){.strip_cells = 1024}, &error));
    cr_assert(strstr(error->message, "/sieve") && strstr(error->message, "limit of 268,436,224"),
              "%s", error->message);
}

Test(counting, unrelated_strides_within_the_limit_are_exact)
{
    enum {
        COUNT = 5000
    };
    g_autofree bool *touched = g_new0(bool, (size_t)157 * COUNT);
    uint64_t unique = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(PRIMES) * COUNT; i++) {
        bool *byte = &touched[PRIMES[i / COUNT] * (i % COUNT)];
        unique += !*byte;
        *byte = true;
    }
    g_autoptr(Trace) trace = trace_of_unrelated_strides(COUNT);
    g_autoptr(Report) report = report_build(trace, &(struct report_request){0}, NULL);
    cr_assert_eq(report->total.unique_bytes, unique);

    g_setenv("READSCOPE_STEPS", "50000", TRUE);
    cr_assert_null(report_build(trace, &(struct report_request){0}, NULL));
}

Test(counting, files_that_each_reach_the_last_offset_stay_apart)
{
    static const char *const PATHS[] = {"/a", "/b", "/c"};
    struct recording *process = START(.pid = 1);
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        uint32_t file = note_file(process, PATHS[i], 0);
        note_read(process, file, 0, 10);
        note_read(process, file, UINT64_MAX - 5 - i, 5);
        note_read(process, file, UINT64_MAX - i, 0);
    }
    recording_close(process);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(Report) report =
        report_build(trace, &(struct report_request){.strip_cells = 4}, NULL);
    const struct report_counts *both[] = {&report->total, &report_row(report, 0)->counts};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        cr_assert(both[i]->distinct_reads == 9 && both[i]->unique_bytes == 45 &&
                  both[i]->ranges == 6);
    const uint64_t *cells = report_file(report, 2)->strip->unique_bytes;
    cr_assert(cells[0] == 10 && cells[1] + cells[2] == 0 && cells[3] == 5);
}

Test(counting, a_run_that_grows_after_the_trace_is_opened_stays_in_its_file)
{
    struct recording *process = START(.pid = 1);
    uint32_t first = note_file(process, "/a", 0), second = note_file(process, "/b", 0);
    note_read(process, second, 0, 8);
    struct trace_load_run *run = trace_write_load_run(
        &process->stream, process->now_ns,
        (struct trace_load_run){.width = 8, .file = first, .stride = 16, .count = 10});
    g_autoptr(Trace) trace = open_folder();
    run->count = 100000;

    g_autoptr(Report) report =
        report_build(trace, &(struct report_request){.strip_cells = 4}, NULL);
    cr_assert(report->total.loads == 10 && report->total.unique_bytes == 88);
    recording_close(process);
}
