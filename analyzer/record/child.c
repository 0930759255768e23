#include "analyzer/record/child.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_child(const struct child_plan *plan, int channel)
{
    if (plan->ptrace)
        ptrace_engine_invite();
    char word = 0;
    if (send(channel, &word, 1, MSG_NOSIGNAL) != 1 || recv(channel, &word, 1, 0) != 1)
        _exit(EXIT_RECORD_FAILED);
    if (plan->ptrace)
        ptrace_engine_filter_calls(plan->ptrace);
    relay_restore_signals(plan->relay);
    execvpe(plan->path, plan->arguments, plan->environment);
    int cause = errno;
    send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

bool child_start(struct child *child, const struct child_plan *plan, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "%s: cannot start it: %s", plan->path, g_strerror(errno));
    *child = (struct child){.pid = fork(), .channel = ends[0]};
    if (child->pid == 0) {
        close(ends[0]);
        run_child(plan, ends[1]);
    }
    int cause = errno;
    close(ends[1]);
    if (child->pid < 0) {
        close(ends[0]);
        return fail(error, "%s: cannot start it: %s", plan->path, g_strerror(cause));
    }
    char ready;
    recv(child->channel, &ready, 1, 0);
    return true;
}

int child_release(struct child *child)
{
    int cause = 0;
    if (send(child->channel, "", 1, MSG_NOSIGNAL) == 1)
        recv(child->channel, &cause, sizeof cause, 0);
    close(child->channel);
    return cause;
}

void child_cancel(struct child *child)
{
    close(child->channel);
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
}
