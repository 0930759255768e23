#include "common/handover.h"

#include "common/raw_memory.h"
#include "preload/processes/processes.h"

static bool ask_to_be_seized(int channel, const struct handover_request *request)
{
    const struct sockaddr_un address = handover_address(session.origin);
    if (raw_syscall(SYS_connect, channel, &address, sizeof address) != 0)
        return false;
    pid_t recorder = handover_peer(channel);
    if (!recorder)
        return false;
    raw_syscall(SYS_prctl, PR_SET_PTRACER, recorder); /* for Yama, which then allows its children */
    int cause = ECHILD;
    if (raw_syscall(SYS_sendto, channel, request, sizeof *request, MSG_NOSIGNAL) > 0)
        raw_syscall(SYS_recvfrom, channel, &cause, sizeof cause);
    return !cause;
}

static void describe(struct handover_request *request, struct process_view *process)
{
    request->pid = raw_syscall(SYS_getpid);
    request->tid = raw_syscall(SYS_gettid);
    LOCKED(&process->phase_lock);
    text_format(request->phase_name, sizeof request->phase_name, "%s", process->phase_name);
}

bool handover_ask(struct thread *thread)
{
    /* valgrind's tool is static, but goes on to load the shim into the program that it runs. */
    if (!session.origin || barred_uses & USE_HANDOVER || text_past(thread->path, "/valgrind/"))
        return false;
    struct handover_request *request = raw_allocate(sizeof *request);
    if (!request)
        return false;
    describe(request, thread->process);
    long channel = raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
    bool is_seized = channel >= 0 && ask_to_be_seized(channel, request);
    raw_syscall(SYS_close, channel);
    raw_free(request, sizeof *request);
    return is_seized;
}
