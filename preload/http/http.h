/*
 * What a process receives over TCP. Its bytes are always counted. With --http, and from the server
 * of --serve, they are decoded into requests: plain ones at the system calls, and the others at
 * the TLS library.
 */
#pragma once

#include "preload/shim.h"

extern bool has_sockets;

static inline bool sockets_may_concern(long number)
{
    return has_sockets || number == SYS_socket || number == SYS_socketpair;
}

/* Has `handle` make the call, and looks at what it did to a socket. */
long sockets_call(struct call *call, long (*handle)(struct call *));

/* Records the requests that are under way, before an exit or an exec. */
void connections_flush(const struct thread *thread);
void connections_before_fork(void);
void connections_after_fork(bool in_child);

/* Before anything has bound to the module, or else tls_hook_imports must follow. */
void tls_hook_module(const struct elf_image *image);
void tls_hook_imports(void);

void wakers_thread_started(uint32_t creator, uint32_t tid);
