#include "tracer/ptrace/calls/calls.h"

void phases_define(struct task *task, enum trace_marker marker)
{
    struct process *process = task->process;
    const char *name = process->phase_name;
    process->phase = 0;
    struct trace_stream *stream = task_stream(task);
    const struct trace_phase_note note = {trace_writer_new_id(stream->writer), now_ns(), marker};
    if (trace_write_text_note(stream, TRACE_TAG_PHASE, note, name))
        process->phase = note.id;
}

void phases_enter_marker(struct task *task)
{
    uintptr_t address = task->call.arguments[syscall_lookup(task->call.number)->path_arg];
    char path[PATH_MAX];
    if (!host_copy_string_in(path, address,
                             MAX(sizeof TRACE_PHASE_MARKER, sizeof TRACE_WATCH_MARKER)))
        return;
    if (g_str_has_prefix(path, TRACE_WATCH_MARKER) &&
        task->space->settings->load_mode != TRACE_LOADS_OFF)
        task_admit_gap(task, TRACE_GAP_OTHER,
                       "the ptrace engine does not serve readscope_watch, so loads from watched "
                       "memory are missing; that needs --engine preload");
    bool of_tree = g_str_has_prefix(path, TRACE_TREE_MARKER);
    if (!of_tree && !g_str_has_prefix(path, TRACE_PHASE_MARKER))
        return;
    size_t prefix_size = strlen(of_tree ? TRACE_TREE_MARKER : TRACE_PHASE_MARKER);
    if (!host_copy_string_in(path, address, sizeof path) || !path[prefix_size])
        return;
    g_free(task->process->phase_name);
    task->process->phase_name = g_strdup(path + prefix_size);
    phases_define(task, of_tree ? TRACE_MARKER_TREE : TRACE_MARKER_PROCESS);
    if (of_tree)
        loads_end_all_records();
    stays_phase_changed();
    guards_phase_changed();
}
