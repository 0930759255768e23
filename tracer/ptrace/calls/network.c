/* Counts what a process receives over TCP. This engine decodes none of it. */
#include "tracer/ptrace/calls/calls.h"

#include <netinet/in.h>

enum {
    DNS_PORT = 53
};

static bool is_worth_counting(const struct task *task, int fd)
{
    int copy = tracee_copy_descriptor(task, fd), protocol = 0;
    struct sockaddr_in6 peer = {0}; /* the port is in the same place for both families */
    getsockopt(copy, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    getpeername(copy, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    close(copy);
    unsigned port = ntohs(peer.sin6_port);
    if (copy < 0) /* before Linux 5.6 */
        return task->space->settings->http;
    return protocol == IPPROTO_TCP && port != DNS_PORT &&
           !(port && port == task->space->settings->server_port);
}

static void after_receiving(struct task *task, long result)
{
    struct trace_file_header *header = task->space->writer.header;
    if (result > 0 && header && task->space->settings->http)
        header->undecoded_bytes[TRACE_UNDECODED_PTRACE] += result;
    else if (result > 0 && header)
        header->network_bytes += result;
}

void network_enter(struct task *task, int fd)
{
    struct opening *socket = open_files_find_any(task, fd);
    if (!socket || !S_ISSOCK(socket->status.st_mode))
        return;
    if (!socket->is_examined)
        socket->is_network = is_worth_counting(task, fd);
    socket->is_examined = true;
    if (socket->is_network)
        task->call.on_exit = after_receiving;
}
