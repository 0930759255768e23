#include "arch/binaries.h"
#include "common/executable.h"
#include "common/raw_memory.h"
#include "common/settings.h"
#include "preload/files/file_calls.h"
#include "preload/http/http.h"
#include "preload/processes/processes.h"
#include "preload/signals/signals.h"

/* Nothing can be written after an exec that works, so it is written before, and taken back. */
struct provisional_note {
    uint8_t *tag;
    uint32_t segment_count;
};

static struct provisional_note provisional(const struct thread *thread, uint8_t *tag)
{
    return (struct provisional_note){tag, thread->stream.segment_count};
}

static void retract(const struct thread *thread, struct provisional_note note)
{
    if (note.tag && note.segment_count == thread->stream.segment_count)
        *note.tag = TRACE_TAG_RETRACTED;
}

/* Leaves the path of the program that will run in the thread's. */
static enum executable_kind inspect(const struct call *call)
{
    const long *arguments = call->program.arguments;
    char *path = call->thread->path;
    bool relative = call->program.number == SYS_execveat;
    int folder = relative ? arguments[0] : AT_FDCWD;
    if (!host_copy_string_in(path, arguments[relative], PATH_MAX))
        return EXECUTABLE_MISSING;
    if (relative && arguments[4] & AT_EMPTY_PATH && !path[0])
        text_format(path, PATH_MAX, "/proc/thread-self/fd/%u", folder);
    struct executable executable;
    executable_inspect(&(struct executable_host){0}, folder, path, &executable);
    if (executable.machine && executable.machine != NATIVE_ELF_MACHINE &&
        executable.kind != EXECUTABLE_PRIVILEGED)
        executable.kind = EXECUTABLE_OTHER_LIBC;
    if (executable_gap(executable.kind)) /* the trace names a program by its real path */
        file_describe_named(folder, path, &(struct stat){0}, path);
    /* ldconfig, which Python's ctypes runs, is static but reads only runtime files. */
    return executable.kind == EXECUTABLE_STATIC && text_after(path_base_name(path), "ldconfig")
               ? EXECUTABLE_ORDINARY
               : executable.kind;
}

/* After setuid or chroot, the loader would complain about a shim that it cannot reach. */
static bool can_follow(void)
{
    return raw_syscall(SYS_faccessat, AT_FDCWD, session.library, R_OK) == 0 &&
           raw_syscall(SYS_faccessat, AT_FDCWD, session.folder, W_OK | X_OK) == 0 &&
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

/* ldd has the loader only list libraries; and a program may ask readscope about its own trace. */
static bool is_not_the_programs_work(const struct thread *thread, uintptr_t environment)
{
    return environment_has(environment, "LD_TRACE_LOADED_OBJECTS=") ||
           (strcmp(path_base_name(thread->path), "readscope") == 0 &&
            environment_has(environment, ENV_UNTRACED "="));
}

/* Returns the note of a gap, if the next program's reads will not be seen. */
static uint8_t *pass_on_shim(struct call *call, enum executable_kind target)
{
    struct thread *thread = call->thread;
    struct trace_stream *stream = thread_stream(thread);
    long *environment = &call->program.arguments[call->program.number == SYS_execveat ? 3 : 2];
    if (!stream || only_verifies(call, environment[-1]) ||
        (target != EXECUTABLE_STATIC && is_not_the_programs_work(thread, *environment)))
        return NULL;
    if (executable_gap(target) && target != EXECUTABLE_PRIVILEGED && handover_ask(thread))
        return NULL;
    /* Any other loader would refuse the shim, and perhaps refuse to go on. */
    if (executable_gap(target) && target != EXECUTABLE_STATIC)
        return trace_write_gap(stream, executable_gap(target), thread->path);

    enum environment_outcome outcome =
        can_follow() ? environment_for_exec(thread, *environment) : ENVIRONMENT_NO_MEMORY;
    if (outcome == ENVIRONMENT_HAS_OWN_TRACE)
        return trace_write_gap(
            stream, TRACE_GAP_OTHER,
            "a child was started under another recording, with READSCOPE_OUTPUT set, so its reads "
            "are in that trace; record the outer one with --engine ptrace to have them in both");
    if (outcome != ENVIRONMENT_READY)
        return trace_write_gap(stream, TRACE_GAP_CHILD_UNTRACED, thread->path);
    /* A static program ignores the variables, and hands them to its own children. */
    *environment = (long)thread->exec_environment.memory;
    return target == EXECUTABLE_STATIC
               ? trace_write_gap(stream, TRACE_GAP_STATIC_PROGRAM, thread->path)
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
    if (barred_uses & USE_EXEC)
        session_note_gap(thread, TRACE_GAP_OTHER, "a program" BARRED_BY_SECCOMP);
    if (!session.recording || barred_uses & USE_EXEC)
        return perform_with_true_signals(call);

    enum executable_kind target = inspect(call);
    bool ends_image = target != EXECUTABLE_MISSING && !thread->is_guest;
    if (ends_image) {
        queue_flush(call);
        connections_flush(thread);
        accounting_check(thread);
    }
    if (target != EXECUTABLE_MISSING)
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
