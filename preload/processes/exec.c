#include "common/raw_memory.h"
#include "common/text.h"
#include "preload/accounting.h"
#include "preload/environment.h"
#include "preload/files/file_calls.h"
#include "preload/host.h"
#include "preload/processes/exec_target.h"
#include "preload/processes/processes.h"
#include "preload/session.h"
#include "preload/signals/signals.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Nothing can be written after an exec that works, so it is written before, and taken back. */
struct provisional_note {
    uint8_t *tag;
    uint32_t chunk_count;
};

static struct provisional_note provisional(const struct thread *thread, uint8_t *tag)
{
    return (struct provisional_note){tag, thread->stream.chunk_count};
}

static void retract(const struct thread *thread, struct provisional_note note)
{
    if (note.tag && note.chunk_count == thread->stream.chunk_count)
        *note.tag = TRACE_TAG_RETRACTED;
}

static enum exec_target inspect(const struct call *call)
{
    const long *arguments = call->program.arguments;
    bool relative = call->program.number == SYS_execveat;
    if (!host_copy_string_in(call->thread->path, arguments[relative], PATH_MAX))
        return TARGET_MISSING;
    return exec_target_inspect(relative ? arguments[0] : AT_FDCWD, call->thread->path,
                               relative ? arguments[4] : 0);
}

/* After setuid or chroot, the loader would complain about a shim that it cannot reach. */
static bool can_follow(void)
{
    return raw_syscall(SYS_access, session.library, R_OK) == 0 &&
           raw_syscall(SYS_access, session.folder, W_OK | X_OK) == 0 &&
           raw_syscall(SYS_getuid) == raw_syscall(SYS_geteuid) &&
           raw_syscall(SYS_getgid) == raw_syscall(SYS_getegid);
}

/* ldd asks each kind of loader whether it works and knows a program. None runs that. */
static bool only_verifies(const struct call *call, uintptr_t arguments)
{
    uintptr_t first;
    char text[sizeof "--version" + 1];
    return text_after(path_base_name(call->thread->path), "ld-") &&
           host_copy_in(&first, arguments + sizeof first, sizeof first) && first &&
           host_copy_string_in(text, first, sizeof text) &&
           (strcmp(text, "--verify") == 0 || strcmp(text, "--version") == 0);
}

/* Returns the note of a gap, if the next program's reads will not be seen. */
static uint8_t *pass_on_shim(struct call *call, enum exec_target target)
{
    struct thread *thread = call->thread;
    struct trace_stream *stream = thread_stream(thread);
    long *environment = &call->program.arguments[call->program.number == SYS_execveat ? 3 : 2];
    if (!stream || only_verifies(call, environment[-1]) ||
        (target != TARGET_STATIC && environment_only_lists_libraries(*environment)))
        return NULL;
    if (target == TARGET_SETUID)
        return trace_write_gap(stream, TRACE_GAP_SETUID_PROGRAM, thread->path);
    if (target == TARGET_FOREIGN)
        return trace_write_gap(stream, TRACE_GAP_FOREIGN_PROGRAM, thread->path);

    enum environment_outcome outcome =
        can_follow() ? environment_for_exec(thread, *environment) : ENVIRONMENT_NO_MEMORY;
    if (outcome == ENVIRONMENT_HAS_OWN_TRACE)
        return trace_write_gap(stream, TRACE_GAP_OTHER,
                               "a child was started with READSCOPE_OUTPUT set, and records there");
    if (outcome != ENVIRONMENT_READY)
        return trace_write_gap(stream, TRACE_GAP_CHILD_UNTRACED, thread->path);
    /* A static program ignores the variables, and hands them to its own children. */
    *environment = (long)thread->exec_environment.memory;
    return target == TARGET_STATIC ? trace_write_gap(stream, TRACE_GAP_STATIC_PROGRAM, thread->path)
                                   : NULL;
}

static long perform_with_true_signals(struct call *call)
{
    struct thread *thread = call->thread;
    masks_reveal_blocked(thread, call->frame, true);
    actions_reveal_ignored(thread->signals.actions, true);
    long error = call_perform(call);
    actions_reveal_ignored(thread->signals.actions, false);
    masks_reveal_blocked(thread, call->frame, false);
    return error;
}

long exec_call(struct call *call)
{
    struct thread *thread = call->thread;
    if (!session.recording)
        return perform_with_true_signals(call);

    enum exec_target target = inspect(call);
    bool ends_image = target != TARGET_MISSING && !thread->is_guest;
    if (ends_image) {
        queue_flush(call);
        accounting_check(thread);
    }
    if (target != TARGET_MISSING)
        trace_writer_note_exec(&session.writer, thread->process->pid, thread_time_ns(thread));
    /* The gap comes last, as it matters most that it is still in reach to be taken back. */
    struct provisional_note end =
        provisional(thread, ends_image ? session_note_end(thread, TRACE_END_EXEC, 0) : NULL);
    struct provisional_note gap = provisional(thread, pass_on_shim(call, target));

    long error = perform_with_true_signals(call);
    retract(thread, end);
    retract(thread, gap);
    if (thread->exec_environment.memory)
        raw_free(thread->exec_environment.memory, thread->exec_environment.size);
    thread->exec_environment.memory = NULL;
    if (ends_image)
        accounting_start(thread); /* the kernel counts what it read of the program */
    return error;
}
