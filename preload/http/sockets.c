/* Which descriptors are TCP sockets that this process made, and what it sends and gets on them. */
#include "preload/http/connection.h"

#include "common/raw_memory.h"

#include <linux/close_range.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

enum {
    TABLE_SIZE = 1 << 20,
    DNS_PORT = 53,
    SOCKET_TYPE_MASK = 0xf,
};

bool has_sockets;
static struct connection **table; /* by descriptor */
static unsigned used_slots;

static struct connection *socket_at(long fd)
{
    return (unsigned)fd < __atomic_load_n(&used_slots, __ATOMIC_ACQUIRE)
               ? __atomic_load_n(&table[(unsigned)fd], __ATOMIC_RELAXED)
               : NULL;
}

/* io_uring, or a process that was given the socket, may have read from it. A FIN counts as one. */
static void check(int fd, struct connection *connection)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    int unread = 0;
    if (!connection->is_channel && !connection->is_inherited && !(barred_uses & USE_SOCKETS) &&
        raw_syscall(SYS_getsockopt, fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
        info.tcpi_bytes_received > connection->received_bytes + 1 &&
        raw_syscall(SYS_ioctl, fd, FIONREAD, &unread) == 0 &&
        info.tcpi_bytes_received > connection->received_bytes + unread + 1)
        connection_miss(connection, info.tcpi_bytes_received - connection->received_bytes - unread);
}

void sockets_check_all(void)
{
    for (unsigned fd = 0; fd < used_slots; fd++)
        if (table[fd])
            check(fd, table[fd]);
}

static void set_socket(long fd, struct connection *connection)
{
    struct connection *old = socket_at(fd);
    table = table ?: raw_allocate(TABLE_SIZE * sizeof(void *));
    if (!table || (unsigned)fd >= TABLE_SIZE)
        return;
    if (connection) {
        connection->references++;
        __atomic_store_n(&used_slots, MAX(used_slots, (unsigned)fd + 1), __ATOMIC_RELEASE);
        has_sockets = true;
    }
    __atomic_store_n(&table[(unsigned)fd], connection, __ATOMIC_RELAXED);
    if (old)
        connection_release(old);
}

static void closing(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < used_slots; fd++) {
        if (!socket_at(fd))
            continue;
        LOCKED(&http_lock);
        if (table[fd])
            check(fd, table[fd]);
        set_socket(fd, NULL);
    }
}

static void opened(long first, long second, bool is_channel)
{
    LOCKED(&http_lock);
    struct connection *connection = connection_new();
    if (!connection)
        return;
    connection->is_channel = is_channel;
    connection->is_followed = session.records_http && !is_channel;
    set_socket(first, connection);
    set_socket(second, connection);
    connection_release(connection);
}

/* Or 0. `is_local` is for 127.0.0.1. */
static unsigned port_of(const struct sockaddr_in6 *address, bool *is_local)
{
    uint32_t host = address->sin6_family == AF_INET
                        ? ((const struct sockaddr_in *)address)->sin_addr.s_addr
                    : IN6_IS_ADDR_V4MAPPED(&address->sin6_addr) ? address->sin6_addr.s6_addr32[3]
                                                                : 0;
    *is_local = __builtin_bswap32(host) == INADDR_LOOPBACK;
    return __builtin_bswap16(address->sin6_port);
}

/* Tells the server to leave this connection's requests to the shim, which knows their callers. */
static bool claim(struct thread *thread, long fd)
{
    struct sockaddr_in6 own = {0};
    socklen_t size = sizeof own;
    bool is_local;
    if (barred_uses & USE_SOCKETS || raw_syscall(SYS_getsockname, fd, &own, &size) != 0)
        return false;
    text_format(thread->path, sizeof thread->path, "%s/%u", session.server_claims,
                port_of(&own, &is_local));
    long result = raw_syscall(SYS_mkdirat, AT_FDCWD, thread->path, 0700);
    return result == 0 || result == -EEXIST;
}

static void connected(struct thread *thread, const long *arguments)
{
    struct sockaddr_in6 peer = {0};
    bool is_local;
    host_copy_in(&peer, arguments[1], MIN((unsigned)arguments[2], sizeof peer));
    unsigned port = port_of(&peer, &is_local);
    LOCKED(&http_lock);
    struct connection *connection = socket_at(arguments[0]);
    if (!connection || connection->is_served)
        return;
    connection->is_ignored = port == DNS_PORT;
    connection->is_served = is_local && port == session.server_port;
    if (connection->is_served || connection->is_ignored)
        connection->is_followed = connection->is_served && claim(thread, arguments[0]);
}

static struct program_bytes bytes_of(const struct program_call *call)
{
    const long *arguments = call->arguments;
    struct msghdr message = {0};
    switch (call->number) {
    case SYS_read:
    case SYS_write:
    case SYS_recvfrom:
    case SYS_sendto:
        return (struct program_bytes){arguments[1], arguments[2], 0};
    case SYS_recvmsg:
    case SYS_sendmsg:
        host_copy_in(&message, arguments[1], sizeof message);
        return (struct program_bytes){(uintptr_t)message.msg_iov, message.msg_iovlen ? SIZE_MAX : 0,
                                      MIN(message.msg_iovlen, IOV_MAX)};
    case SYS_readv:
    case SYS_writev:
        return (struct program_bytes){arguments[1], arguments[2] ? SIZE_MAX : 0,
                                      MIN((unsigned)arguments[2], IOV_MAX)};
    default:
        return (struct program_bytes){0};
    }
}

static long send_on(long fd, struct call *call, long (*handle)(struct call *))
{
    struct program_bytes bytes = bytes_of(&call->program);
    struct frame_state caller = hook_frame_state(call->frame);
    if (bytes.size > 1)
        wakers_await(call->thread);
    lock_acquire(&http_lock);
    struct connection *connection = socket_at(fd);
    if (connection && connection->is_channel && bytes.size == 1)
        wakers_waking(call->thread, connection, caller);
    else if (connection)
        connection_offer(call->thread, connection, bytes, caller);
    lock_release(&http_lock);

    long result = handle(call);
    wakers_resumed(call->thread);
    LOCKED(&http_lock);
    if (result <= 0 || !(connection = socket_at(fd)))
        return result;
    if (!bytes.address)
        connection_offer(call->thread, connection, (struct program_bytes){.size = result}, caller);
    connection->accepted_bytes += result;
    return result;
}

static long receive_on(long fd, long flags, struct call *call, long (*handle)(struct call *))
{
    struct program_bytes bytes = bytes_of(&call->program);
    long result = handle(call);
    if (flags & (MSG_PEEK | MSG_ERRQUEUE | MSG_OOB) || (result < 0 && result != -ECONNRESET))
        return result;
    LOCKED(&http_lock);
    struct connection *connection = socket_at(fd);
    if (connection && connection->is_channel)
        wakers_woken(call->thread, connection);
    else if (connection && result > 0)
        connection_receive(connection,
                           (struct program_bytes){flags & MSG_TRUNC ? 0 : bytes.address, result,
                                                  flags & MSG_TRUNC ? 0 : bytes.vector_count});
    else if (connection && bytes.size)
        connection_ended(connection);
    return result;
}

static void after(struct call *call, const long *arguments, long result)
{
    long number = call->program.number;
    bool decodes = session_records_requests();
    bool duplicates =
        call->info->role == SYSCALL_DUPLICATE ||
        (number == SYS_fcntl && (arguments[1] == F_DUPFD || arguments[1] == F_DUPFD_CLOEXEC));
    int ends[2];
    if (number == SYS_connect && (result == 0 || result == -EINPROGRESS || result == -EINTR) &&
        socket_at(arguments[0])) {
        connected(call->thread, arguments);
    } else if (number == SYS_futex && decodes && result != -ETIMEDOUT) {
        wakers_resumed(call->thread);
    } else if (result < 0) {
        return;
    } else if (number == SYS_socket &&
               ((int)arguments[0] == AF_INET || (int)arguments[0] == AF_INET6) &&
               (arguments[1] & SOCKET_TYPE_MASK) == SOCK_STREAM) {
        opened(result, result, false);
    } else if (number == SYS_socketpair && decodes &&
               host_copy_in(ends, arguments[3], sizeof ends)) {
        opened(ends[0], ends[1], true);
    } else if (duplicates ? socket_at(arguments[0]) || socket_at(result)
                          : call->info->role == SYSCALL_OPEN && socket_at(result)) {
        LOCKED(&http_lock);
        set_socket(result, duplicates ? socket_at(arguments[0]) : NULL);
    }
}

long sockets_call(struct call *call, long (*handle)(struct call *))
{
    const long *arguments = call->frame->arguments;
    long number = call->program.number, fd = arguments[0];
    bool decodes = session_records_requests();
    if (call->thread->is_guest || !session.recording)
        return handle(call);
    switch (socket_at(fd) ? number : -1) {
    case SYS_read:
    case SYS_readv:
    case SYS_splice:
        return receive_on(fd, 0, call, handle);
    case SYS_recvfrom:
    case SYS_recvmsg:
        return receive_on(fd, arguments[number == SYS_recvmsg ? 2 : 3], call, handle);
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendfile:
        return decodes ? send_on(fd, call, handle) : handle(call);
    case SYS_close:
        closing(fd, fd);
        return handle(call);
    default:
        break;
    }
    if (number == SYS_splice && decodes && socket_at(arguments[2]))
        return send_on(arguments[2], call, handle);
    if (number == SYS_close_range && !(arguments[2] & CLOSE_RANGE_CLOEXEC))
        closing(fd, arguments[1]);
    long result = handle(call);
    after(call, arguments, result);
    return result;
}
