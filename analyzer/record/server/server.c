#include "analyzer/record/server/server.h"

#include "analyzer/base/library.h"
#include "analyzer/record/server/log.h"
#include "analyzer/record/server/reply.h"
#include "common/clock.h"
#include "common/settings.h"

#include <microhttpd.h>
#include <netinet/in.h>

enum {
    LARGEST_BLOCK = 256 << 10,
    BLOCKS_A_SECOND = 200, /* under --bandwidth */
};

/* With GnuTLS, it would double the time that every command takes to start. */
// clang-format off
#define MHD_FUNCTIONS(X)                                                                           \
    X(MHD_, start_daemon) X(MHD_, stop_daemon) X(MHD_, get_connection_info)                        \
    X(MHD_, lookup_connection_value) X(MHD_, create_response_from_callback)                        \
    X(MHD_, add_response_header) X(MHD_, queue_response) X(MHD_, destroy_response)
// clang-format on
static struct {
    MHD_FUNCTIONS(LIBRARY_MEMBER)
} mhd;

struct server {
    struct server_settings settings;
    int listener;
    unsigned port;
    char *claims; /* a folder, in which a shim names each client port that it records */
    struct MHD_Daemon *daemon;

    GMutex lock;
    GCond ending;
    bool has_ended;
    double wire_free_us;
    GArray *log;
    GStringChunk *urls;
};

struct served {
    struct server *server;
    uint64_t start_ns, sent_bytes;
    char *url;
    uint8_t method;
    struct reply *reply;
};

/* With the lock held. */
static void wait_until(struct server *server, double time_us)
{
    while (!server->has_ended &&
           g_cond_wait_until(&server->ending, &server->lock, (gint64)MIN(time_us, 1e18)))
        continue;
}

static ssize_t give_body(void *context, uint64_t position, char *buffer, size_t size)
{
    struct served *served = context;
    struct server *server = served->server;
    size = reply_read(served->reply, position, buffer, size);
    if (server->settings.bandwidth) {
        MUTEX_HELD(&server->lock);
        /* A wait that ran over is made up for, so that the rate holds. */
        double earliest_us = MAX((double)g_get_monotonic_time() - 1e6 / BLOCKS_A_SECOND,
                                 (double)served->start_ns / 1e3 + server->settings.latency * 1e6);
        server->wire_free_us = MAX(server->wire_free_us, earliest_us) +
                               1e6 * (double)size / (double)server->settings.bandwidth;
        wait_until(server, server->wire_free_us);
    }
    served->sent_bytes = position + size;
    return size ? (ssize_t)size : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void *begin(void *server, const char *target, UNUSED struct MHD_Connection *connection)
{
    int length = *target == '/' ? (int)strcspn(target, "?#") : 0;
    return on_heap((struct served){.server = server,
                                   .start_ns = clock_monotonic_ns(),
                                   .url = g_strdup_printf(SERVED_ORIGIN "%.*s", length, target)});
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, UNUSED const char *version,
                              UNUSED const char *upload, size_t *upload_size, void **request)
{
    struct server *server = context;
    struct served *served = *request;
    /* An answer before the request's end would close the connection. */
    if (!served->method || *upload_size) {
        served->method = trace_call_of_method(method);
        *upload_size = 0;
        return MHD_YES;
    }
    const struct reply *reply = served->reply =
        reply_new(server->settings.folder, method, path,
                  mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Range"));
    if (server->settings.latency > 0) {
        MUTEX_HELD(&server->lock);
        wait_until(server, (double)served->start_ns / 1e3 + server->settings.latency * 1e6);
    }
    uint64_t block =
        MIN(reply->body_size, (server->settings.bandwidth ?: UINT64_MAX) / BLOCKS_A_SECOND);
    struct MHD_Response *response = mhd.create_response_from_callback(
        reply->body_size, CLAMP(block, 1, LARGEST_BLOCK), give_body, served, NULL);
    if (!response)
        return MHD_NO;
    for (guint i = 0; i < reply->headers->len; i += 2)
        mhd.add_response_header(response, reply->headers->pdata[i], reply->headers->pdata[i + 1]);
    enum MHD_Result result = mhd.queue_response(connection, reply->status, response);
    mhd.destroy_response(response);
    return result;
}

static char *claim_of(const struct server *server, struct MHD_Connection *connection)
{
    const struct sockaddr_in *client =
        (void *)mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    return g_strdup_printf("%s/%u", server->claims, ntohs(client->sin_port));
}

/* A claim is taken away at once, since the port may come again. The connection remembers it. */
static bool is_claimed(const struct server *server, struct MHD_Connection *connection)
{
    bool *was_claimed =
        mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    g_autofree char *claim = *was_claimed ? NULL : claim_of(server, connection);
    return *was_claimed = *was_claimed || rmdir(claim) == 0;
}

static void note_connection(void *server, struct MHD_Connection *connection, void **was_claimed,
                            enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_CLOSED)
        is_claimed(server, connection);
    g_free(*was_claimed);
    *was_claimed = code == MHD_CONNECTION_NOTIFY_STARTED ? g_new0(bool, 1) : NULL;
}

static void log_request(struct server *server, const struct served *served)
{
    const struct reply *reply = served->reply;
    MUTEX_HELD(&server->lock);
    struct logged_request logged = {clock_monotonic_ns(), served->start_ns,
                                    g_string_chunk_insert_const(server->urls, served->url),
                                    .file_size = reply->file.size};
    logged.act = (struct trace_act){.kind = TRACE_ACT_REQUEST,
                                    .call = served->method,
                                    .status = reply->status | TRACE_STATUS_PART};
    FOR_EACH(const struct reply_part, part, reply->parts) {
        uint64_t start = part->position + strlen(part->text ?: "");
        if (served->sent_bytes <= start)
            break;
        if (logged.act.length && part->length)
            array_add(server->log, logged);
        if (part->length) {
            logged.act.offset = part->offset;
            logged.act.length = MIN(part->length, served->sent_bytes - start);
        }
    }
    logged.act.status = reply->status;
    logged.act.duration_ns = logged.end_ns - served->start_ns;
    array_add(server->log, logged);
}

static void end(void *server, struct MHD_Connection *connection, void **request,
                UNUSED enum MHD_RequestTerminationCode code)
{
    struct served *served = g_steal_pointer(request);
    if (!served)
        return;
    if (served->reply && !is_claimed(server, connection))
        log_request(server, served);
    g_clear_pointer(&served->reply, reply_free);
    free_all(served->url, served);
}

struct server *server_new(struct server_settings settings, GError **error)
{
    static const char *const names[] = {MHD_FUNCTIONS(LIBRARY_NAME) NULL};
    if (!library_load("libmicrohttpd.so.12", names, &mhd, error)) {
        g_prefix_error(error, "--serve: ");
        return NULL;
    }
    g_autoptr(Server) server = on_heap((struct server){
        .settings = settings,
        .listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
        .log = array_of(struct logged_request),
        .urls = g_string_chunk_new(4 << 10),
    });
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (server->listener < 0 || bind(server->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(server->listener, SOMAXCONN) != 0 ||
        getsockname(server->listener, (struct sockaddr *)&address, &size) != 0)
        return fail_null(error, "--serve: cannot listen on 127.0.0.1: %s", g_strerror(errno));
    server->port = ntohs(address.sin_port);
    server->claims = g_dir_make_tmp("readscope-server-XXXXXX", error);
    return server->claims ? g_steal_pointer(&server) : NULL;
}

bool server_start(struct server *server, GError **error)
{
    server->daemon = mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        answer, server, MHD_OPTION_LISTEN_SOCKET, server->listener, MHD_OPTION_URI_LOG_CALLBACK,
        begin, server, MHD_OPTION_NOTIFY_COMPLETED, end, server, MHD_OPTION_NOTIFY_CONNECTION,
        note_connection, server, MHD_OPTION_END);
    server->listener = -1;
    return server->daemon || fail(error, "--serve: the server could not start");
}

unsigned server_port(const struct server *server)
{
    return server->port;
}

char **server_announce(const struct server *server, char **environment, bool has_shim)
{
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%u", server->port);
    g_autofree char *claims = g_strdup_printf("%u:%s", server->port, server->claims);
    environment = g_environ_setenv(environment, ENV_URL, url, TRUE);
    return has_shim ? g_environ_setenv(environment, ENV_SERVER, claims, TRUE) : environment;
}

static void stop(struct server *server)
{
    g_mutex_lock(&server->lock);
    server->has_ended = true;
    g_cond_broadcast(&server->ending);
    g_mutex_unlock(&server->lock);
    g_clear_pointer(&server->daemon, mhd.stop_daemon);
}

void server_finish(struct server *server, struct trace_stream *journal, uint64_t deadline_ns)
{
    stop(server);
    const struct logged_request *last =
        deadline_ns ? last_starting_by(server->log, deadline_ns) : NULL;
    if (deadline_ns)
        g_array_set_size(server->log,
                         last ? last + 1 - (struct logged_request *)server->log->data : 0);
    if (server->log->len)
        server_log_write(server->log, journal);
}

void server_free(struct server *server)
{
    stop(server);
    if (server->listener >= 0)
        close(server->listener);
    g_autoptr(GDir) claims = server->claims ? g_dir_open(server->claims, 0, NULL) : NULL;
    for (const char *name; claims && (name = g_dir_read_name(claims));) {
        g_autofree char *claim = g_build_filename(server->claims, name, NULL);
        rmdir(claim);
    }
    if (server->claims)
        rmdir(server->claims);
    free_all(server->claims, server->log, server->urls, server);
}
