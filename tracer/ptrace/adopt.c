/* Takes over a thread from the shim, at its exec. */
#include "common/handover.h"
#include "tracer/ptrace/stops.h"

/* Returns the thread as this process knows it, or 0. */
static pid_t receive_request(int channel, struct handover_request *request)
{
    pid_t pid = handover_peer(channel);
    if (recv(channel, request, sizeof *request, 0) != sizeof *request)
        return 0;
    request->phase_name[sizeof request->phase_name - 1] = '\0';
    if (request->tid == request->pid)
        return pid;
    return proc_status_number(request->tid, "Tgid") == pid ? request->tid : 0;
}

static bool is_in_exec(pid_t tid, struct stop_registers *registers)
{
    return stop_fetch(tid, registers) &&
           syscall_lookup(registers->call_number)->role == SYSCALL_EXEC;
}

/* Returns the process, stopped as its exec returns; or 0, and lets it go, if the exec failed. */
static pid_t follow_to_exec(void)
{
    bool has_entered = false, has_new_program = false;
    int status;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0 && WIFSTOPPED(status);) {
        struct stop_registers registers;
        int signal = WSTOPSIG(status);
        bool is_call = signal == SIGNAL_CALL_STOP;
        if (is_call && has_new_program)
            return tid;
        if (is_call && has_entered) {
            ptrace(PTRACE_DETACH, tid, 0, 0);
            break;
        }
        has_entered |= is_call && is_in_exec(tid, &registers);
        has_new_program |= stop_event(status) == PTRACE_EVENT_EXEC;
        if (stop_event(status) == PTRACE_EVENT_STOP && signal != SIGTRAP)
            ptrace(PTRACE_LISTEN, tid, 0, 0);
        else
            ptrace(PTRACE_SYSCALL, tid, 0, (long)(is_call || stop_event(status) ? 0 : signal));
    }
    return 0;
}

pid_t adopt_at_exec(const struct engine_settings *settings, int channel)
{
    struct handover_request request;
    pid_t tid = receive_request(channel, &request);
    bool is_seized =
        tid && ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC) == 0 &&
        ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0;
    send(channel, &(int){is_seized ? 0 : EPERM}, sizeof(int), MSG_NOSIGNAL);
    close(channel);
    pid_t pid = is_seized ? follow_to_exec() : 0;
    if (!pid)
        return 0;

    ptrace(PTRACE_SETOPTIONS, pid, 0, tracer_options(settings));
    struct task *task = family_found(settings, pid);
    task->process->phase_name = *request.phase_name ? g_strdup(request.phase_name) : NULL;
    loads_select(task);
    tracee_fetch_registers(task);
    family_introduce(task);
    if (settings->buffer_threshold)
        task_admit_gap(task, TRACE_GAP_OTHER, BUFFERS_NEED_PRELOAD);
    confinement_inspect(task);
    filter_inject(task);
    resume(task, 0);
    return pid;
}
