#include "analyzer/streams/kernels/reading.h"

static int compare_key_and_start(const void *left, const void *right)
{
    const struct kernel_run *a = left, *b = right;
    return COMPARE(a->pairing_key, b->pairing_key)
               ?: COMPARE(kernel_run_start_ns(a), kernel_run_start_ns(b));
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

/* The runs of a sorted array that are not yet paired. */
struct queue {
    const struct kernel_run *next, *end;
};

static struct queue queue_of(GArray *runs)
{
    g_array_sort(runs, compare_key_and_start);
    const struct kernel_run *first = (struct kernel_run *)runs->data;
    return (struct queue){first, runs->len ? first + runs->len : first};
}

static bool has_next(const struct queue *queue, uint64_t key)
{
    return queue->next != queue->end && queue->next->pairing_key == key;
}

/* rocprof has no correlation: one process's launches of one kernel are taken to run in order. */
static void pair_in_order(struct queue *calls, struct queue *executions, uint64_t key, GArray *runs)
{
    for (; has_next(executions, key); executions->next++) {
        bool launched =
            has_next(calls, key) && calls->next->call_start_ns <= executions->next->gpu_start_ns;
        add_execution(runs, *executions->next, launched ? calls->next++ : NULL, false);
    }
}

/* A graph's launch has many executions. Where ranks' traces were merged, a key has many calls. */
static void pair_correlated(struct queue *calls, struct queue *executions, uint64_t key,
                            GArray *runs)
{
    for (const struct kernel_run *call = NULL; has_next(executions, key); executions->next++) {
        /* A driver call inside a runtime call is the same launch. */
        while (call && has_next(calls, key) && calls->next->pid == call->pid)
            calls->next++;
        bool shares_call = !has_next(calls, key);
        if (!shares_call)
            call = calls->next++;
        add_execution(runs, *executions->next, call, shares_call);
    }
    while (has_next(calls, key))
        calls->next++;
}

void kernel_runs_pair(GArray *all_calls, GArray *all_executions, enum kernel_format format,
                      GArray *runs)
{
    struct queue calls = queue_of(all_calls), executions = queue_of(all_executions);
    while (calls.next != calls.end || executions.next != executions.end) {
        if (executions.next != executions.end &&
            (calls.next == calls.end || executions.next->pairing_key <= calls.next->pairing_key))
            (format == KERNELS_ROCPROF ? pair_in_order : pair_correlated)(
                &calls, &executions, executions.next->pairing_key, runs);
        else if ((calls.next++)->surely_launches)
            g_array_append_val(runs, calls.next[-1]);
    }
}
