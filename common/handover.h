/* How the shim has a program that it cannot enter traced with ptrace, just before the exec. */
#pragma once

#include "arch/syscall.h"
#include "common/text.h"

#include <sys/un.h>

/* The answer is an int: 0 once the thread is seized, or an errno. */
struct handover_request {
    int32_t pid, tid; /* as the process knows them */
    char phase_name[PATH_MAX];
};

/* Where `record` listens under `--engine auto`. The name is abstract, so no file is left behind. */
static inline struct sockaddr_un handover_address(uint64_t origin)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    text_format(address.sun_path + 1, sizeof address.sun_path - 1, "readscope-%lu", origin);
    return address;
}

/* The process at the other end; or 0 if it is another user's, since anyone can use such a name. */
static inline pid_t handover_peer(int channel)
{
    struct ucred peer = {0};
    raw_syscall(SYS_getsockopt, channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.uid == (uid_t)raw_syscall(SYS_geteuid) ? peer.pid : 0;
}
