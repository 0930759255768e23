#include "tracer/ptrace/process/stay.h"

static uint64_t last_serial;
bool spaces_were_lost;

/* The first trace file stays open, to tell of later ones that cannot be created. */
static struct space *first_recorded;

struct space *space_new(const struct engine_settings *settings, pid_t pid,
                        const struct space *parent)
{
    struct space *space = g_rc_box_new0(struct space);
    space->settings = settings;
    space->serial = ++last_serial;
    space->pid = pid;
    space->gaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    space->modules = modules_new(settings->stacks, parent ? parent->modules : NULL);
    if (parent) {
        queues_copy(&space->queues, &parent->queues);
        guards_copy(&space->guards, &parent->guards);
        space->workspace = g_memdup2(parent->workspace, sizeof *space->workspace);
        space->call_instruction = parent->call_instruction;
    }
    /* Another thread may have had the parent's memory changed since the fork. */
    if (space->workspace) {
        memset(space->workspace->code_words, 0, sizeof space->workspace->code_words);
        space->workspace->generation = UINT64_MAX;
    }
    return space;
}

static void clear_space(void *data)
{
    struct space *space = data;
    for (struct trace_stream *stream; (stream = g_queue_pop_tail(&space->spare_streams));
         g_free(stream))
        trace_stream_close(stream);
    trace_writer_close(&space->writer);
    g_hash_table_unref(space->gaps);
    modules_free(space->modules);
    g_free(space->names);
    queues_free(&space->queues);
    stays_free(space);
    guards_free(&space->guards);
    g_free(space->workspace);
}

void space_release(struct space *space)
{
    g_rc_box_release_full(space, clear_space);
}

void space_start_recording(struct space *space, const struct space *parent, pid_t parent_pid,
                           int32_t rank)
{
    const struct engine_settings *settings = space->settings;
    const struct trace_file_header identity = {
        .pid = space->pid,
        .parent_pid = parent_pid,
        .rank = rank,
        .role = TRACE_ROLE_PTRACE,
        .load_mode = settings->load_mode == TRACE_LOADS_FAST && !stays_are_possible(settings)
                         ? TRACE_LOADS_STEP
                         : settings->load_mode,
        .has_stacks = settings->stacks,
        .origin = settings->origin,
        .deadline_ns = settings->deadline_ns,
    };
    const struct trace_writer *forked_from =
        space->guards.table.count && parent->writer.header ? &parent->writer : NULL;
    if (trace_writer_open(&space->writer, settings->folder, &identity, forked_from) == 0) {
        if (!first_recorded)
            first_recorded = g_rc_box_acquire(space);
        return;
    }
    spaces_were_lost = true;
    if (first_recorded)
        trace_writer_flag_gap(&first_recorded->writer, TRACE_GAP_CHILD_UNTRACED);
}
