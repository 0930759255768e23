#include "detour/detour.h"

#include <sys/ptrace.h>

bool remote_signal_was_sent(const struct remote_detour *remote)
{
    siginfo_t info;
    return ptrace(PTRACE_GETSIGINFO, remote->tid, 0, &info) == 0 && info.si_code <= 0;
}

/* Shows the program the fault of its own instruction, at its own address. */
static void abandon(const struct remote_detour *remote, struct detour *detour,
                    struct cpu_state *state)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, remote->tid, 0, &info);
    uintptr_t raised_at = (uintptr_t)info.si_addr;
    uintptr_t address = detour_abandon(detour, state, raised_at);
    if (info.si_code <= 0)
        return;
    info.si_addr = (void *)(raised_at == remote->slot ? detour->instruction.address : address);
    ptrace(PTRACE_SETSIGINFO, remote->tid, 0, &info);
}

int remote_finish(struct remote_detour *remote, struct detour *detour, struct cpu_state *state,
                  enum detour_status status)
{
    int signal = 0;
    while (status == DETOUR_RUN && !(signal = remote_run_copy(remote, detour, state)))
        status = detour_continue(detour, state);
    if (signal)
        abandon(remote, detour, state);
    return signal;
}
