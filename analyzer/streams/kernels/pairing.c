/* Gives each execution its call. Calls that have none become runs of their own. */
#include "analyzer/streams/kernels/reading.h"

static int compare_key_and_start(const void *left, const void *right)
{
    const struct kernel_run *a = left, *b = right;
    return COMPARE(a->pairing_key, b->pairing_key)
               ?: COMPARE(kernel_run_start_ns(a), kernel_run_start_ns(b))
                      ?: COMPARE(a->call_place, b->call_place);
}

void sort_by_pairing_key(struct kernel_run *runs, size_t count)
{
    if (count > 0)
        qsort(runs, count, sizeof *runs, compare_key_and_start);
}

static void join(struct kernel_run *execution, const struct kernel_run *call, bool shares_call)
{
    execution->has_call = true;
    execution->call_start_ns = call->call_start_ns;
    execution->call_ns = shares_call ? 0 : call->call_ns;
    execution->call_place = call->call_place;
    execution->pid = call->pid;
    execution->thread = call->thread;
    execution->function = call->function;
}

/* The runs of a sorted array that are not yet paired. */
struct queue {
    struct kernel_run *next, *end;
};

static struct queue queue_of(struct kernel_run *runs, size_t count)
{
    sort_by_pairing_key(runs, count);
    return (struct queue){runs, count ? runs + count : runs};
}

static bool has_next(const struct queue *queue, uint64_t key)
{
    return queue->next != queue->end && queue->next->pairing_key == key;
}

/* rocprof has no correlation: one process's launches of one kernel are taken to run in order. */
static void pair_in_order(struct queue *calls, struct queue *executions, uint64_t key)
{
    for (; has_next(executions, key); executions->next++) {
        if (has_next(calls, key) && calls->next->call_start_ns <= executions->next->gpu_start_ns) {
            executions->next->kernel = calls->next->kernel;
            join(executions->next, calls->next++, false);
        }
    }
}

/* A graph's launch has many executions. Where ranks' traces were merged, a key has many calls. */
static void pair_correlated(struct queue *calls, struct queue *executions, uint64_t key)
{
    for (const struct kernel_run *call = NULL; has_next(executions, key); executions->next++) {
        /* A driver call inside a runtime call is the same launch. */
        while (call && has_next(calls, key) && calls->next->pid == call->pid)
            calls->next++;
        bool shares_call = !has_next(calls, key);
        if (!shares_call)
            call = calls->next++;
        if (call)
            join(executions->next, call, shares_call);
    }
    while (has_next(calls, key))
        calls->next++;
}

void reading_pair(struct kernel_reading *reading, enum kernel_format format)
{
    if (format == KERNELS_ROCPROF)
        rocprof_prepare_pairs(reading);
    size_t count;
    struct kernel_run *first = reading_executions(reading, &count);
    struct queue executions = queue_of(first, count);
    struct queue calls = queue_of((struct kernel_run *)reading->calls->data, reading->calls->len);
    g_autoptr(GArray) lone_calls = array_of(struct kernel_run);
    while (calls.next != calls.end || executions.next != executions.end) {
        if (executions.next != executions.end &&
            (calls.next == calls.end || executions.next->pairing_key <= calls.next->pairing_key))
            (format == KERNELS_ROCPROF ? pair_in_order : pair_correlated)(
                &calls, &executions, executions.next->pairing_key);
        else if ((calls.next++)->surely_launches)
            g_array_append_val(lone_calls, calls.next[-1]);
    }
    g_array_append_vals(reading->trace->runs, lone_calls->data, lone_calls->len);
}
