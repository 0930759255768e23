/* The shim's ways to start, move and end the watching of buffers. */
#include "tracer/loads/guards/buffers.h"
#include "tracer/loads/guards/gaps.h"
#include "tracer/loads/guards/mappings.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/guards/thread_memory.h"
#include "tracer/loads/host.h"

static void note_buffer(const struct guard *buffer)
{
    struct trace_buffer_note note = {host_time_ns(), buffer->file, buffer->offset,
                                     guard_size(buffer)};
    struct trace_stream *stream = host_stream();
    if (stream)
        trace_write_note(stream, TRACE_TAG_BUFFER, &note, sizeof note, NULL, 0);
}

const char *guards_buffer_filled(struct guard buffer)
{
    gap_stopped();
    if (guards_stopped || buffer.start == buffer.end)
        return NULL;
    thread_memory_note();
    guards_lock();
    const char *problem = buffers_watch(buffer);
    guards_unlock();
    if (guards_buffer_extent(buffer.start, guard_size(&buffer)))
        note_buffer(&buffer);
    return problem;
}

void guards_buffer_released(uintptr_t address, size_t size)
{
    if (!guards_buffer_extent(address, size))
        return;
    guards_lock();
    buffers_forget(address, address + size);
    guards_unlock();
    guards_release_idle_pages();
}

void guards_buffers_leave(struct moving_buffers *moving, uintptr_t address, size_t size)
{
    guards_lock();
    buffers_detach(moving, address, size);
    guards_unlock();
}

void guards_buffers_arrive(struct moving_buffers *moving, uintptr_t address, size_t size)
{
    thread_memory_note();
    guards_lock();
    buffers_attach(moving, address, size);
    guards_unlock();
}
