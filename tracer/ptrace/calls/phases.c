#include "tracer/ptrace/calls/phases.h"

#include "common/clock.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/pages.h"

static void start_phase(struct task *task, bool is_marker)
{
    struct process *process = task->process;
    const char *name = process->phase_name;
    process->phase = 0;
    struct trace_stream *stream = task_stream(task);
    const struct trace_phase_note note = {trace_writer_new_id(stream->writer), clock_monotonic_ns(),
                                          is_marker};
    if (trace_write_note(stream, TRACE_TAG_PHASE, &note, sizeof note, name, strlen(name)))
        process->phase = note.id;
}

void phases_carry_over(struct task *task)
{
    if (task->process->phase_name)
        start_phase(task, false);
}

void phases_enter_marker(struct task *task)
{
    uintptr_t address = task->call.arguments[syscall_lookup(task->call.number)->path_arg];
    char path[PATH_MAX];
    size_t prefix_size = strlen(TRACE_PHASE_MARKER);
    if (!guarded_copy_in(task, path, address, prefix_size) ||
        memcmp(path, TRACE_PHASE_MARKER, prefix_size) != 0)
        return;
    size_t size = guarded_read(task, path, address, sizeof path);
    if (!memchr(path, '\0', size) || !path[prefix_size])
        return;
    g_free(task->process->phase_name);
    task->process->phase_name = g_strdup(path + prefix_size);
    start_phase(task, true);
    if (task->space->guarded)
        pages_close(task, 0, UINTPTR_MAX);
}
