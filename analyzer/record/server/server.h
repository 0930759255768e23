/* `record --serve`: a folder over HTTP on loopback, for as long as the run lasts. */
#pragma once

#include "analyzer/base/base.h"
#include "common/writer/writer.h"

struct server_settings {
    const char *folder; /* resolved; NULL for no server */
    double latency;     /* seconds before each reply */
    uint64_t bandwidth; /* bytes a second over all connections, or 0 */
};

typedef struct server Server;

/* Takes a port. It starts no thread yet, so the process may still fork. */
struct server *server_new(struct server_settings settings, GError **error);
bool server_start(struct server *server, GError **error);
unsigned server_port(const struct server *server);

/* Adds READSCOPE_URL, and what lets a shim record the requests that it sees itself. */
char **server_announce(const struct server *server, char **environment, bool has_shim);

/* Ends it, and records the requests that no shim did. Those after `deadline_ns`, unless that is 0,
 * are left out. */
void server_finish(struct server *server, struct trace_stream *journal, uint64_t deadline_ns);
void server_free(struct server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)
