/* Starts the shim. It is linked to run before every other constructor, libc's included. */
#include "arch/binaries.h"
#include "common/executable.h"
#include "common/raw_memory.h"
#include "common/secrets.h"
#include "common/settings.h"
#include "preload/buffers/buffers.h"
#include "preload/entry/entry.h"
#include "preload/entry/libc.h"
#include "preload/files/descriptors.h"
#include "preload/http/http.h"
#include "preload/signals/signals.h"

#include <link.h>
#include <sys/auxv.h>

static int note_own_path(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *unused)
{
    struct elf_image image = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    return range_holds(elf_image_span(&image), (uintptr_t)&session) &&
           path_make_absolute(info->dlpi_name, session.library);
}

/* Completes "the program ...", or is NULL if the shim can work here. */
static const char *find_obstacle(uint64_t release)
{
    if (release < OLDEST_GLIBC)
        return executable_reason(release ? EXECUTABLE_OLD_GLIBC : EXECUTABLE_OTHER_LIBC);
    return SHIM_LOADS_DECODER && !libc_find_library(DECODER_LIBRARY, &(struct elf_image){0})
               ? "cannot load " DECODER_LIBRARY "so, which the preload library needs"
               : NULL;
}

static void stand_aside(struct thread *thread, const char *obstacle)
{
    text_format(thread->path, PATH_MAX, "%s %s, so it ran untraced; record with --engine ptrace",
                (const char *)getauxval(AT_EXECFN), obstacle);
    session_note_gap(thread, TRACE_GAP_OTHER, thread->path);
    session_note_end(thread, TRACE_END_STOPPED, 0);
    session.recording = false;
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
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    uint64_t release = libc_release();
    if (!release) { /* only glibc gives a constructor arguments */
        count = 0;
        arguments = environment = environ;
    }
    bindings_start();
    if (!__tsan_init) /* which on some processors leaves a program too little address space */
        raw_memory_keep_apart();
    const char *phase = environment_get(environment, ENV_PHASE);
    if (!dl_iterate_phdr(note_own_path, NULL) || !session_start(environment))
        return;
    session.under_valgrind = libc_find_library("vgpreload_core-", &(struct elf_image){0});
    struct thread *thread = thread_current();
    if (!thread)
        return;

    thread->hold->depth++;
    note_command(thread, count, arguments);
    const char *obstacle = find_obstacle(release);
    if (obstacle) {
        stand_aside(thread, obstacle);
        return;
    }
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

extern char **_dl_argv __attribute__((weak, visibility("default"))); // NOLINT: the loader's name

/*
 * The loader starts only one library first, and before glibc 2.34 libpthread takes that place.
 * This is among the last calls that it makes there, so the shim still precedes all the others.
 */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((visibility("default"))) void *__libc_pthread_init(void *a, void *b, void *c)
{
    void *result =
        ((__typeof__(__libc_pthread_init) *)libc_find_function("libc.so.", __func__))(a, b, c);
    int count = 0;
    while (_dl_argv[count])
        count++;
    start(count, _dl_argv, _dl_argv + count + 1);
    return result;
}
