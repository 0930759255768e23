/* Starts the shim. It is linked to run before every other constructor, libc's included. */
#include "common/raw_memory.h"
#include "common/secrets.h"
#include "common/settings.h"
#include "preload/buffers/buffers.h"
#include "preload/entry/entry.h"
#include "preload/files/descriptors.h"
#include "preload/http/http.h"
#include "preload/signals/signals.h"

#include <link.h>

static bool find_own_path(void)
{
    const struct link_map *module = _r_debug.r_map;
    while (module && module->l_ld != _DYNAMIC)
        module = module->l_next;
    return module && path_make_absolute(module->l_name, session.library);
}

static void note_command(struct thread *thread, int count, char **arguments)
{
    const int LONGEST_KEPT = 32 << 10;
    struct trace_command_note note = {thread_time_ns(thread)};
    size_t size = 0; /* the kernel lays them out one after another */
    for (int i = 0; i < count && arguments[i] == arguments[0] + size &&
                    size + strlen(arguments[i]) < LONGEST_KEPT;
         i++)
        size += strlen(arguments[i]) + 1;
    char *copy = session_records_requests() ? raw_allocate(LONGEST_KEPT) : NULL;
    if (session_records_requests())
        size = copy ? hide_secrets_of_command(memcpy(copy, arguments[0], size), size) : 0;
    trace_write_note(thread_stream(thread), TRACE_TAG_COMMAND, &note, sizeof note,
                     copy ?: arguments[0], size);
    if (copy)
        raw_free(copy, LONGEST_KEPT);
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
    bindings_start();
    raw_memory_keep_apart();
    const char *phase = environment_get(environment, ENV_PHASE);
    if (!find_own_path() || !session_start(environment))
        return;
    supervisor_start();
    struct thread *thread = thread_current();
    if (!thread)
        return;

    thread->hold->depth++;
    note_command(thread, count, arguments);
    /* Loading libunwind may start a sanitizer, whose handlers must be there to be taken over. */
    stacks_start(session.whole_stacks);
    host_start();
    alternate_stack_start();
    actions_start(thread);
    masks_start(thread);
    guards_start(session.load_mode, session.buffer_threshold);
    loads_start(session.load_mode);
    confinement_start();
    if (phase && *phase)
        phases_start(thread, phase, TRACE_MARKER_NONE);
    modules_start(thread);
    tls_hook_imports();
    if (session.buffer_threshold)
        imports_hook();
    accounting_start(thread);
    struct trace_file_header *header = session.writer.header;
    trace_add_overhead(header, header->start.monotonic_ns, host_time_ns(), UINT64_MAX);
    if (barred_uses & USE_ACCOUNTING) /* the kernel keeps no counts, or they are an emulator's */
        barred_uses |= USE_DISK_COUNTS;
    if (--thread->hold->depth == 0)
        host_release_signal(NULL);
}
