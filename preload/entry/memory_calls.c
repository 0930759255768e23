#include "common/raw_memory.h"
#include "preload/buffers/buffers.h"
#include "preload/entry/entry.h"
#include "preload/files/file_calls.h"

static bool maps_a_file(const struct call *call)
{
    return call->program.number == SYS_mmap && !(call->program.arguments[3] & MAP_ANONYMOUS);
}

static bool describe_file(const struct call *call, struct guard_file *file)
{
    struct thread *thread = call->thread;
    struct trace_stream *stream = thread_stream(thread);
    const long *arguments = call->program.arguments;
    int fd = arguments[4];
    struct opening spare, *opening = descriptors_find_named(thread, fd, &spare);
    *file = (struct guard_file){.id = opening ? opening->file : 0, .path = thread->path, .fd = fd};
    if (!file->id || !stream || !file_describe(fd, &file->status, thread->path))
        return false;
    int flags =
        arguments[3] & ~(modules_is_loader(call->frame->return_address) ? 0 : MAP_DENYWRITE);
    return mapping_is_watched(stream, thread->path, arguments[2], flags);
}

static void report_changed_code(const struct call *call, long result)
{
    const long *arguments = call->program.arguments;
    int protection = raw_failed(result) ? 0 : arguments[2];
    switch (call->program.number) {
    case SYS_mmap:
        if (arguments[3] & MAP_FIXED || protection & PROT_EXEC)
            loads_code_changed(raw_failed(result) ? arguments[0] : result, arguments[1],
                               protection);
        break;
    case SYS_mremap:
        if (arguments[3] & MREMAP_FIXED && !raw_failed(result))
            loads_code_changed(result, arguments[2], 0);
        loads_code_changed(arguments[0], arguments[1], 0);
        break;
    case SYS_mprotect:
        loads_code_changed(arguments[0], arguments[1], protection);
        break;
    case SYS_munmap:
    case SYS_pkey_mprotect:
        loads_code_changed(arguments[0], arguments[1], 0);
        break;
    default:
        break;
    }
}

static void follow_loader(const struct call *call, long result)
{
    const long *arguments = call->program.arguments;
    if (maps_a_file(call))
        modules_loader_mapped(call->thread, arguments[4], arguments[5], result);
    if (call->program.number != SYS_munmap)
        return;
    hooks_forget(arguments[0], arguments[1]);
    call_tree_unmap(&own_tree, arguments[0], arguments[1]);
}

long memory_call(struct call *call)
{
    const long *arguments = call->program.arguments;
    bool by_loader = modules_is_loader(call->frame->return_address);
    struct guard_file file;
    /* The loader maps a library whole, and then each part again in its place. */
    bool is_watched = maps_a_file(call) && !(by_loader && arguments[3] & MAP_FIXED) &&
                      session.recording && session.load_mode != TRACE_LOADS_OFF &&
                      describe_file(call, &file);

    if (is_watched)
        supervisor_before_guarding(call->thread);
    if (by_loader && call->program.number == SYS_munmap)
        imports_module_unloading(arguments[0], arguments[1]);

    call->keeps_holding = true;
    loads_thread_rests(call->thread->loads);
    /* With nothing to say, the engine is kept from making calls of its own. */
    long result = barred_uses & USE_LOADS && !is_watched
                      ? call_perform(call)
                      : guards_memory_call(&call->program, is_watched ? &file : NULL);
    report_changed_code(call, result);
    if (result == -ENOMEM && call->program.number == SYS_mmap)
        guards_admit_own_share(arguments);
    if (raw_failed(result))
        return result;
    if (by_loader)
        follow_loader(call, result);
    else if (maps_a_file(call))
        queues_mapped(&own_queues, arguments[4], arguments[5], result);
    return result;
}
