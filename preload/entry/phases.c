#include "preload/buffers/buffers.h"
#include "preload/entry/entry.h"
#include "preload/files/file_calls.h"

void phases_start(struct thread *thread, const char *name, enum trace_marker marker)
{
    struct process_view *process = thread->process;
    struct trace_stream *stream = thread_stream(thread);
    if (!stream)
        return;
    lock_acquire(&process->phase_lock);
    struct trace_phase_note note = {trace_writer_new_id(stream->writer), thread_time_ns(thread),
                                    marker};
    trace_write_text_note(stream, TRACE_TAG_PHASE, note, name);
    text_format(process->phase_name, sizeof process->phase_name, "%s", name);
    __atomic_store_n(&process->phase, note.id, __ATOMIC_SEQ_CST);
    lock_release(&process->phase_lock);
    loads_phase_changed();
    guards_phase_changed();
}

long phases_call(struct call *call)
{
    long result = lookups_perform(call);
    char start[sizeof TRACE_WATCH_MARKER];
    uintptr_t path = call->program.arguments[call->info->path_arg];
    /* ENOENT is the answer where there is no /dev/null. */
    if ((result != -ENOTDIR && result != -ENOENT) ||
        !host_copy_string_in(start, path, sizeof start))
        return result;
    if (text_after(start, TRACE_WATCH_MARKER))
        watching_requested(call->thread, path + strlen(TRACE_WATCH_MARKER));
    const char *of_tree = text_after(start, TRACE_TREE_MARKER);
    const char *rest = of_tree ? of_tree : text_after(start, TRACE_PHASE_MARKER);
    char *name = call->thread->path;
    if (rest && host_copy_string_in(name, path + (rest - start), PATH_MAX) && *name)
        phases_start(call->thread, name, of_tree ? TRACE_MARKER_TREE : TRACE_MARKER_PROCESS);
    return result;
}
