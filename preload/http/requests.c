/* Writes a request into the trace. */
#include "preload/http/connection.h"

#include "common/settings.h"

enum {
    REMEMBERED_URLS = 1024
};

static uint32_t define_url(struct trace_stream *stream, const char *url, uint64_t size)
{
    static struct {
        uint64_t hash;
        uint32_t id;
    } known[REMEMBERED_URLS];
    uint64_t hash = text_hash(size, url);
    __auto_type place = &known[(hash ^ hash >> 32) % REMEMBERED_URLS];
    if (!place->id || place->hash != hash) {
        place->hash = hash;
        place->id = url_define(stream, url, size);
    }
    return place->id;
}

void request_record(struct decoder *decoder, const struct exchange *exchange, bool is_part)
{
    const struct connection *connection = (const struct connection *)decoder;
    struct thread *thread = thread_current();
    struct trace_stream *stream = thread ? thread_stream(thread) : NULL;
    bool was_sent = exchange->status || connection->accepted_bytes > exchange->position;
    if (!stream || !was_sent)
        return;
    char url[PATH_MAX];
    if (connection->is_served)
        text_format(url, sizeof url, SERVED_ORIGIN "%s",
                    *exchange->path == '/' ? exchange->path : "/");
    else
        exchange_url(exchange, url, sizeof url);

    struct request_origin origin = exchange->origin;
    uint64_t now = thread_time_ns(thread);
    struct trace_act act = {
        .kind = TRACE_ACT_REQUEST,
        .call = exchange->method,
        .status = exchange->status | (is_part ? TRACE_STATUS_PART : 0) |
                  (exchange->is_encoded ? TRACE_STATUS_ENCODED : 0),
        .file = define_url(stream, url, exchange->is_encoded ? 0 : exchange->file_size),
        .stack = origin.stack,
        .duration_ns = is_part ? 0 : now - MIN(origin.start_ns, now),
        .offset = exchange->offset,
        .length = exchange->length,
    };
    trace_stream_set_context(stream, thread->process->pid, origin.tid, origin.phase);
    trace_write_act(stream, now, act);
    wakers_answered(origin.tid);
}
