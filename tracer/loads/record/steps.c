#include "tracer/loads/guards/guards.h"
#include "tracer/loads/record/folding.h"

static struct stretch stretch_at(uintptr_t address)
{
    struct guard_span span;
    bool guarded = guards_find(address, &span);
    /* The instruction may also use a page that is yet to be opened. */
    size_t size = span.end - address;
    if (!guarded && guards_may_page)
        span.end = guards_real_address(address, &size) + size;
    return (struct stretch){span.start, span.end, guarded ? span.displacement : 0};
}

struct detour_memory steps_memory(uintptr_t bounce)
{
    return (struct detour_memory){stretch_at, host_copy_in, host_copy_out, bounce};
}

struct recording {
    struct recorder *recorder;
    struct frame_state state;
    struct fold *fold;
    uint32_t stack;
    bool has_loaded;
};

static void record_load(void *context, struct file_bytes bytes)
{
    struct recording *recording = context;
    if (!recording->has_loaded)
        recording->stack = recorder_stack(recording->recorder, recording->state);
    recording->has_loaded = true;
    meter_loaded(bytes.file, 0);
    struct file_load load = {bytes.file, recording->stack, bytes.offset, bytes.length};
    fold_add(recording->fold, recording->recorder, &load);
}

/* Loads come first, since a store may take the same bytes from the file. */
void steps_record(struct step_log *log, struct recorder *recorder, struct frame_state state,
                  const struct memory_accesses *done, const char *unknown_load)
{
    const struct memory_access *access, *end = done->items + done->count;
    struct recording recording = {.recorder = recorder, .state = state};
    recorder_refresh(recorder);
    for (access = done->items; access < end; access++) {
        recording.fold = &log->folds[(state.address + access->operand) % STEP_FOLDS];
        if (access->reads)
            spans_of_files(access->address, access->address + access->size, record_load,
                           &recording);
    }
    for (access = done->items; access < end; access++)
        if (access->writes)
            guards_stored(access->address, access->size);
    if (unknown_load && recording.has_loaded && recorder->stream && !log->noted_unknown_load) {
        log->noted_unknown_load = true;
        trace_write_gap(recorder->stream, TRACE_GAP_UNKNOWN_LOAD, unknown_load);
        recorder_follow_stream(recorder);
    }
    recorder_mind_faults(recorder);
}
