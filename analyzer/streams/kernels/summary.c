#include "analyzer/streams/kernels/kernel_trace.h"

static const int SHOWN_NAME_LENGTH = 96;

struct tally {
    const char *name;
    uint64_t launches, executions, launch_ns, gpu_ns, max_gpu_ns;
    uint64_t processes;
    uint64_t rounds, summed_skew_ns, max_skew_ns;
};

/* The first and last start of the nth launch, over the processes that have one. */
struct round {
    int64_t first_ns, last_ns;
    uint64_t processes;
};

static int compare_kernel_and_process(const void *a, const void *b)
{
    const struct kernel_run *first = *(struct kernel_run *const *)a;
    const struct kernel_run *second = *(struct kernel_run *const *)b;
    return COMPARE(first->kernel, second->kernel) ?: COMPARE(first->source, second->source) ?: COMPARE(first->pid, second->pid);
}

static void count_run(struct tally *tally, const struct kernel_run *run)
{
    tally->launches += run->has_call;
    tally->launch_ns += run->call_ns;
    tally->executions += run->has_execution;
    tally->gpu_ns += run->gpu_ns;
    tally->max_gpu_ns = MAX(tally->max_gpu_ns, (uint64_t)run->gpu_ns);
}

static void join_round(GArray *rounds, size_t number, int64_t start_ns)
{
    if (number == rounds->len)
        array_add(rounds, (struct round){start_ns, start_ns, 0});
    struct round *round = &g_array_index(rounds, struct round, number);
    round->first_ns = MIN(round->first_ns, start_ns);
    round->last_ns = MAX(round->last_ns, start_ns);
    round->processes++;
}

/* `runs` are one kernel's, by process and then by start. */
static void tally_kernel(const struct kernel_trace *trace, struct tally *tally,
                         struct kernel_run *const *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        count_run(tally, runs[i]);
    /* rocprofv3 records no calls unless it is asked to. */
    bool by_executions = tally->launches == 0 && trace->format == KERNELS_ROCPROFV3;
    g_autoptr(GArray) rounds = array_of(struct round);
    const struct kernel_run *last = NULL;
    for (size_t i = 0, number = 0; i < count; i++) {
        if (!runs[i]->has_call && !by_executions)
            continue;
        if (!last || runs[i]->pid != last->pid || runs[i]->source != last->source) {
            tally->processes++;
            number = 0;
        }
        last = runs[i];
        if (!trace->has_several_clocks)
            join_round(rounds, number++, kernel_run_start_ns(last));
    }
    for (size_t i = 0; tally->processes > 1 && i < rounds->len; i++) {
        const struct round *round = &g_array_index(rounds, struct round, i);
        if (round->processes < tally->processes)
            break;
        uint64_t skew_ns = round->last_ns - round->first_ns;
        tally->rounds++;
        tally->summed_skew_ns += skew_ns;
        tally->max_skew_ns = MAX(tally->max_skew_ns, skew_ns);
    }
}

static int compare_most_gpu_time(const void *a, const void *b)
{
    const struct tally *first = a, *second = b;
    return COMPARE(second->gpu_ns, first->gpu_ns) ?: strcmp(first->name, second->name);
}

static GArray *tally_kernels(const struct kernel_trace *trace)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(trace->runs->len);
    FOR_EACH(struct kernel_run, run, trace->runs)
        g_ptr_array_add(sorted, run);
    g_ptr_array_sort(sorted, compare_kernel_and_process);
    struct kernel_run *const *runs = (struct kernel_run *const *)sorted->pdata;

    GArray *tallies = array_of(struct tally);
    for (size_t start = 0, end = 0; start < sorted->len; start = end) {
        while (end < sorted->len && runs[end]->kernel == runs[start]->kernel)
            end++;
        struct tally tally = {.name = kernel_trace_name(trace, runs[start])};
        tally_kernel(trace, &tally, runs + start, end - start);
        g_array_append_val(tallies, tally);
    }
    g_array_sort(tallies, compare_most_gpu_time);
    return tallies;
}

/* Templates make names of a thousand characters. */
static char *shortened(const char *name)
{
    if (strlen(name) <= SHOWN_NAME_LENGTH)
        return g_strdup(name);
    const char *end = g_utf8_find_prev_char(name, name + SHOWN_NAME_LENGTH);
    return g_strdup_printf("%.*s…", (int)(end ? end - name : 0), name);
}

static struct cell mean_cell(uint64_t sum_ns, uint64_t count)
{
    return count > 0 ? cell_nanoseconds((sum_ns + count / 2) / count) : cell_null();
}

struct table *kernels_add_summary(struct document *document, const struct kernel_trace *trace)
{
    struct tally total = {0};
    FOR_EACH(struct kernel_run, run, trace->runs)
        count_run(&total, run);
    struct table *table = document_add_table(document, "rows", NULL);
    table_add_columns(table, {"name", NULL, 0}, {NULL, "Kernel", 0}, {"launches", "Launches", 0},
                      {"launch_ns", "Launch time", 0}, {"gpu_ns", "GPU time", 0},
                      {"executions", total.executions == total.launches ? NULL : "Executions", 0},
                      {"mean_gpu_ns", "Mean GPU", COLUMN_OPTIONAL}, {"max_gpu_ns", NULL, 0},
                      {"processes", NULL, 0}, {"skew_ns", "Mean skew", COLUMN_HIDE_IF_EMPTY},
                      {"max_skew_ns", "Max skew", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL});

    g_autoptr(GArray) tallies = tally_kernels(trace);
    FOR_EACH(const struct tally, tally, tallies) {
        g_autofree char *shown = shortened(tally->name);
        table_add_row(table, cell_text(tally->name), cell_text(shown), cell_count(tally->launches),
                      cell_nanoseconds(tally->launch_ns), cell_nanoseconds(tally->gpu_ns),
                      cell_count(tally->executions), mean_cell(tally->gpu_ns, tally->executions),
                      cell_nanoseconds(tally->max_gpu_ns), cell_count(tally->processes),
                      mean_cell(tally->summed_skew_ns, tally->rounds),
                      tally->rounds > 0 ? cell_nanoseconds(tally->max_skew_ns) : cell_null());
    }
    table_set_total(table, cell_text("total"), cell_text("total"), cell_count(total.launches),
                    cell_nanoseconds(total.launch_ns), cell_nanoseconds(total.gpu_ns),
                    cell_count(total.executions));
    if (trace->has_several_clocks)
        document_add_note(
            document, STYLE_DIM,
            "There is no skew, since the ranks ran on several hosts, whose clocks differ.");
    return table;
}
