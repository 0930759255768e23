#include "preload/buffers/buffers.h"
#include "preload/entry/entry.h"

void phases_start(struct thread *thread, const char *name, bool is_marker)
{
    struct process_view *process = thread->process;
    struct trace_stream *stream = thread_stream(thread);
    if (!stream)
        return;
    lock_acquire(&process->phase_lock);
    struct trace_phase_note note = {trace_writer_new_id(stream->writer), thread_time_ns(thread),
                                    is_marker};
    trace_write_text_note(stream, TRACE_TAG_PHASE, note, name);
    text_format(process->phase_name, sizeof process->phase_name, "%s", name);
    __atomic_store_n(&process->phase, note.id, __ATOMIC_SEQ_CST);
    lock_release(&process->phase_lock);
    loads_phase_changed();
    guards_phase_changed();
}

long phases_call(struct call *call)
{
    long result = call_perform(call);
    char start[sizeof TRACE_WATCH_MARKER];
    uintptr_t path = call->program.arguments[call->info->path_arg];
    /* ENOENT is the answer where there is no /dev/null. */
    if ((result != -ENOTDIR && result != -ENOENT) ||
        !host_copy_string_in(start, path, sizeof start))
        return result;
    if (text_after(start, TRACE_WATCH_MARKER))
        watching_requested(call->thread, path + strlen(TRACE_WATCH_MARKER));
    if (!text_after(start, TRACE_PHASE_MARKER))
        return result;
    char *name = call->thread->path;
    if (host_copy_string_in(name, path + strlen(TRACE_PHASE_MARKER), PATH_MAX) && *name)
        phases_start(call->thread, name, true);
    return result;
}
