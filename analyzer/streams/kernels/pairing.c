#include "analyzer/streams/kernels/reading.h"

#include "analyzer/base/compare.h"

/* Runs with one pairing key. */
struct group {
    struct kernel_run *next, *end;
};

static int compare_key_and_start(const void *a, const void *b)
{
    const struct kernel_run *first = a, *second = b;
    if (first->pairing_key != second->pairing_key)
        return first->pairing_key < second->pairing_key ? -1 : 1;
    int64_t first_ns = kernel_run_start_ns(first), second_ns = kernel_run_start_ns(second);
    return COMPARE(first_ns, second_ns);
}

static struct group take_group(GArray *sorted, size_t *index, uint64_t key)
{
    struct kernel_run *all = (struct kernel_run *)sorted->data;
    size_t start = *index;
    while (*index < sorted->len && all[*index].pairing_key == key)
        ++*index;
    return start == *index ? (struct group){0} : (struct group){all + start, all + *index};
}

static void add_execution(GArray *runs, struct kernel_run execution, const struct kernel_run *call,
                          bool shares_call)
{
    if (call) {
        execution.has_call = true;
        execution.call_start_ns = call->call_start_ns;
        execution.call_ns = shares_call ? 0 : call->call_ns;
        execution.call_place = call->call_place;
        execution.pid = call->pid;
    }
    g_array_append_val(runs, execution);
}

/* rocprof has no correlation: one process's launches of one kernel are taken to run in order. */
static void pair_in_order(struct group calls, struct group executions, GArray *runs)
{
    for (; executions.next != executions.end; executions.next++) {
        bool launched =
            calls.next != calls.end && calls.next->call_start_ns <= executions.next->gpu_start_ns;
        add_execution(runs, *executions.next, launched ? calls.next++ : NULL, false);
    }
    for (; calls.next != calls.end; calls.next++)
        g_array_append_val(runs, *calls.next);
}

/* A graph's launch has many executions. Where ranks' traces were merged, a key has many calls. */
static void pair_correlated(struct group calls, struct group executions, GArray *runs)
{
    if (executions.next == executions.end) {
        for (; calls.next != calls.end; calls.next++)
            if (calls.next->surely_launches)
                g_array_append_val(runs, *calls.next);
        return;
    }
    const struct kernel_run *call = NULL;
    for (; executions.next != executions.end; executions.next++) {
        /* A driver call inside a runtime call is the same launch. */
        while (call && calls.next != calls.end && calls.next->pid == call->pid)
            calls.next++;
        bool shares_call = calls.next == calls.end;
        if (!shares_call)
            call = calls.next++;
        add_execution(runs, *executions.next, call, shares_call);
    }
}

static uint64_t key_at(const GArray *sorted, size_t index)
{
    return index < sorted->len ? g_array_index(sorted, struct kernel_run, index).pairing_key
                               : UINT64_MAX;
}

void kernel_runs_pair(GArray *calls, GArray *executions, enum kernel_format format, GArray *runs)
{
    g_array_sort(calls, compare_key_and_start);
    g_array_sort(executions, compare_key_and_start);
    for (size_t call = 0, execution = 0; call < calls->len || execution < executions->len;) {
        uint64_t key = MIN(key_at(calls, call), key_at(executions, execution));
        struct group its_calls = take_group(calls, &call, key);
        struct group its_executions = take_group(executions, &execution, key);
        (format == KERNELS_ROCPROF ? pair_in_order : pair_correlated)(its_calls, its_executions,
                                                                      runs);
    }
}
