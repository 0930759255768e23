#include "tracer/loads/step/recorder.h"

#include "tracer/loads/host.h"

/* Reports place a run by the time of its first load. */
enum {
    LONGEST_ERA_NS = 1000000
};

void recorder_end_era(struct recorder *recorder)
{
    recorder->era++;
    recorder->era_start_ns = recorder->now_ns;
}

/* The stream unmaps its chunk when it starts the next. */
static void follow_stream(struct recorder *recorder)
{
    if (recorder->stream && recorder->stream->chunk_count != recorder->chunk_count) {
        recorder->chunk_count = recorder->stream->chunk_count;
        recorder_end_era(recorder);
    }
}

void recorder_refresh(struct recorder *recorder)
{
    recorder->now_ns = host_time_ns();
    struct trace_stream *stream = host_stream();
    uint32_t phase = stream ? stream->phase : 0;
    if (stream != recorder->stream || phase != recorder->phase ||
        recorder->now_ns > recorder->era_start_ns + LONGEST_ERA_NS)
        recorder_end_era(recorder);
    recorder->stream = stream;
    recorder->phase = phase;
    follow_stream(recorder);
}

static void set_frame(mcontext_t *frame, const struct cpu_state *state)
{
    frame->gregs[REG_RIP] = state->instruction_pointer;
    frame->gregs[REG_RSP] = state->registers[GPR_RSP];
    frame->gregs[REG_RBP] = state->registers[GPR_RBP];
}

uint32_t recorder_stack(struct recorder *recorder, const struct cpu_state *state)
{
    if (!recorder->stream)
        return 0;
    mcontext_t frame;
    set_frame(&frame, state);
    uint32_t stack = host_stack_of_load(&frame);
    follow_stream(recorder);
    return stack;
}

bool recorder_stack_is_fixed(const struct cpu_state *state)
{
    mcontext_t frame;
    set_frame(&frame, state);
    return host_load_has_one_stack(&frame);
}

/* The stride is stored before the count, so that a kill between the two leaves a true record. */
static bool extend(struct trace_load_run *record, const struct file_load *load)
{
    int64_t distance = load->offset - record->offset;
    if (record->file != load->file || record->stack != load->stack || record->width != load->size)
        return false;
    if (record->count == 1 && distance == (int32_t)distance)
        record->stride = distance;
    else if (distance != (int64_t)record->count * record->stride)
        return false;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    record->count++;
    return true;
}

struct trace_load_run *recorder_add(struct recorder *recorder, struct open_run *run,
                                    const struct file_load *load)
{
    if (run->record && run->era == recorder->era && extend(run->record, load))
        return run->record;
    if (!recorder->stream)
        return NULL;

    run->record = NULL;
    if (load->size <= UINT16_MAX)
        run->record = trace_write_load_run(recorder->stream, recorder->now_ns,
                                           (struct trace_load_run){.width = load->size,
                                                                   .file = load->file,
                                                                   .stack = load->stack,
                                                                   .offset = load->offset,
                                                                   .stride = load->size,
                                                                   .count = 1});
    else
        trace_write_load_range(recorder->stream, recorder->now_ns,
                               (struct trace_load_range){.file = load->file,
                                                         .stack = load->stack,
                                                         .offset = load->offset,
                                                         .length = load->size});
    follow_stream(recorder);
    run->era = recorder->era;
    return run->record;
}

void recorder_note_gap(struct recorder *recorder, enum trace_gap gap, const char *detail)
{
    if (recorder->stream)
        trace_write_gap(recorder->stream, gap, detail);
    follow_stream(recorder);
}
