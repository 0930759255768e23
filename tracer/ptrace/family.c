#include "tracer/ptrace/stops.h"

#include "common/executable.h"
#include "common/secrets.h"

#include <linux/sched.h>

struct task *family_found(const struct engine_settings *settings, pid_t pid)
{
    return task_new(pid, process_new(pid, NULL), space_new(settings, pid, NULL), open_files_new());
}

static void start_trace_file(struct task *task, const struct space *parent, pid_t parent_pid,
                             int32_t rank)
{
    space_start_recording(task->space, parent, parent_pid, rank);
    struct trace_stream *stream = task_stream(task);
    if (!stream)
        return;
    gsize size = 0;
    g_autofree char *command = proc_read(task->tid, "cmdline", &size);
    if (command && engine_records_requests(task->space->settings))
        size = hide_secrets_of_command(command, size);
    const struct trace_command_note note = {now_ns()};
    trace_write_note(stream, TRACE_TAG_COMMAND, &note, sizeof note, command, command ? size : 0);
    if (task->process->phase_name)
        phases_define(task, TRACE_MARKER_NONE);
}

void family_introduce(struct task *task)
{
    g_auto(GStrv) environment = proc_read_strings(task->tid, "environ");
    start_trace_file(task, NULL, proc_status_number(task->tid, "PPid"),
                     environment_rank(environment));
    modules_scan(task);
}

static uint64_t clone_flags(struct task *parent)
{
    struct call call;
    calls_decode(parent, &call);
    uint64_t flags = 0;
    if (call.number == SYS_clone3)
        host_copy_in(&flags, call.arguments[0], sizeof flags);
    else if (call.number == SYS_clone)
        flags = call.arguments[0];
    else if (call.number == SYS_vfork)
        flags = CLONE_VM | CLONE_VFORK;
    return flags;
}

void family_add_child(struct task *parent, pid_t tid)
{
    uint64_t flags = clone_flags(parent);
    struct space *space = parent->space;
    struct task *child = task_new(
        tid,
        flags & CLONE_THREAD ? g_rc_box_acquire(parent->process)
                             : process_new(tid, parent->process),
        flags & CLONE_VM ? g_rc_box_acquire(space) : space_new(space->settings, tid, space),
        flags & CLONE_FILES ? g_hash_table_ref(parent->files) : open_files_new());
    child->is_vfork_child = flags & CLONE_VFORK;
    child->call_return = parent->call_return;
    if (flags & CLONE_CLEAR_SIGHAND)
        signals_cleared(child);
    if (child->space == space)
        return;
    child->space->gathering = space->gathering;
    child->is_forked = true;
    start_trace_file(child, space, parent->process->pid,
                     space->writer.header ? space->writer.header->rank : -1);
}

static void admit_withheld_privilege(struct task *task)
{
    char link[PATH_MAX];
    struct executable executable;
    if (geteuid() == 0)
        return;
    g_snprintf(link, sizeof link, "/proc/%d/exe", task->tid);
    executable_inspect(&(struct executable_host){0}, AT_FDCWD, link, &executable);
    if (executable.kind != EXECUTABLE_PRIVILEGED)
        return;
    g_autofree char *program = g_file_read_link(link, NULL);
    g_autofree char *sentence =
        g_strdup_printf("%s is setuid or otherwise privileged, and ran without its privileges "
                        "under ptrace; record as root",
                        program ? program : "a program");
    task_admit_gap(task, TRACE_GAP_OTHER, sentence);
}

struct task *family_exec(struct task *task)
{
    pid_t pid = task->tid;
    unsigned long former_tid = pid;
    ptrace(PTRACE_GETEVENTMSG, pid, 0, &former_tid);
    struct task *former = (pid_t)former_tid == pid ? NULL : task_find(former_tid);
    if (former)
        family_end(former, TRACE_END_EXEC, 0);

    struct process *process = process_new(pid, task->process);
    struct space *space = space_new(task->space->settings, pid, NULL);
    if (task->space->gathering == GATHERING_TO_DETACH)
        space->gathering = GATHERING_TO_DETACH;
    family_end(task, TRACE_END_EXEC, 0);
    task = task_new(pid, process, space, open_files_new());
    family_introduce(task);
    admit_withheld_privilege(task);
    return task;
}

void family_end(struct task *task, enum trace_ending ending, int value)
{
    task->lost = true;
    calls_abandon(task);
    struct trace_stream *stream = task->tid == task->space->pid ? task_stream(task) : NULL;
    const struct trace_end_note note = {now_ns(), ending, value};
    if (stream)
        trace_write_note(stream, TRACE_TAG_END, &note, sizeof note, NULL, 0);
    task_free(task);
}
