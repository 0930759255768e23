#include "tracer/loads/record/folding.h"

enum {
    WORTHWHILE_RUN = 8, /* fewer loads take less room in a list */
    SHORT_RUNS_BEFORE_A_LIST = 2,
    SHORTEST_LIST = 16,
    LONGEST_LIST = 512,
};

/* A kill may come between any two stores, so the count always goes last. */
static bool extend_run(struct fold *fold, const struct file_load *load)
{
    struct trace_load_run *run = fold->run;
    int64_t distance = load->offset - run->offset;
    if (run->count == 1 && distance == (int32_t)distance)
        run->stride = distance;
    else if (distance != (int64_t)run->count * run->stride)
        return false;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    run->count++;
    return true;
}

static size_t offset_size_for(const struct file_load *load)
{
    return 8 - __builtin_clzll(load->offset | UINT16_MAX) / 8;
}

static bool extend_list(struct fold *fold, const struct file_load *load)
{
    if (fold->end >= fold->limit || offset_size_for(load) > fold->offset_size)
        return false;
    memcpy(fold->end, &load->offset, sizeof load->offset);
    fold->end += fold->offset_size;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    fold->list->count++;
    return true;
}

static uint64_t offset_from_end(const struct fold *fold, size_t places)
{
    uint64_t offset;
    memcpy(&offset, fold->end - places * fold->offset_size, sizeof offset);
    return offset & UINT64_MAX >> 8 * (sizeof offset - fold->offset_size);
}

static bool list_ends_in_a_run(const struct fold *fold, const struct file_load *load)
{
    if (fold->list->count < WORTHWHILE_RUN)
        return false;
    uint64_t stride = load->offset - offset_from_end(fold, 1);
    for (size_t places = 2; places <= WORTHWHILE_RUN; places++)
        if (load->offset - offset_from_end(fold, places) != places * stride)
            return false;
    return true;
}

static void start_run(struct fold *fold, struct recorder *recorder, const struct file_load *load)
{
    struct trace_load_run run = {.width = load->size,
                                 .file = load->file,
                                 .stack = load->stack,
                                 .offset = load->offset,
                                 .stride = load->size,
                                 .count = 1};
    fold->run = trace_write_load_run(recorder->stream, recorder->now_ns, run);
}

static void start_list(struct fold *fold, struct recorder *recorder, const struct file_load *load,
                       size_t length)
{
    struct trace_load_list list = {.file = load->file,
                                   .stack = load->stack,
                                   .width = load->size,
                                   .offset_size = offset_size_for(load)};
    fold->list = trace_write_load_list(recorder->stream, recorder->now_ns, list,
                                       (length - 1) * list.offset_size + sizeof load->offset);
    if (!fold->list)
        return;
    fold->offset_size = list.offset_size;
    fold->end = (uint8_t *)(fold->list + 1);
    fold->limit = fold->end + length * list.offset_size;
    extend_list(fold, load);
}

/* The open record was for loads like this one, but has not taken it. Returns 0 for a run. */
static size_t next_list_length(struct fold *fold, const struct file_load *load)
{
    if (fold->run ? fold->run->count >= WORTHWHILE_RUN : list_ends_in_a_run(fold, load)) {
        fold->short_runs = 0;
        return 0;
    }
    if (fold->run)
        return ++fold->short_runs >= SHORT_RUNS_BEFORE_A_LIST ? SHORTEST_LIST : 0;
    return MIN(2 * (size_t)fold->list->count + 1, LONGEST_LIST);
}

#define IS_FOR_LOADS_LIKE(record, load)                                                            \
    ((record) && (record)->file == (load)->file && (record)->stack == (load)->stack &&             \
     (record)->width == (load)->size)

void fold_add(struct fold *fold, struct recorder *recorder, const struct file_load *load)
{
    size_t list_length = 0;
    if (fold->era == recorder->era &&
        (IS_FOR_LOADS_LIKE(fold->run, load) || IS_FOR_LOADS_LIKE(fold->list, load))) {
        if (fold->run ? extend_run(fold, load) : extend_list(fold, load))
            return;
        list_length = next_list_length(fold, load);
    }
    *fold = (struct fold){.short_runs = fold->short_runs};
    if (!recorder->stream)
        return;
    if (load->size > UINT16_MAX)
        trace_write_load_range(recorder->stream, recorder->now_ns,
                               (struct trace_load_range){.file = load->file,
                                                         .stack = load->stack,
                                                         .offset = load->offset,
                                                         .length = load->size});
    else if (list_length)
        start_list(fold, recorder, load, list_length);
    else
        start_run(fold, recorder, load);
    recorder_follow_stream(recorder);
    fold->era = recorder->era;
}
