#include "preload/http/connection.h"

#include "preload/http/decode/heap.h"

enum {
    COPIED_AT_ONCE = 2 << 10, /* so that little of a body is copied with its headers */
    LONGEST_HANDSHAKE = 16 << 10,
    /* A TLS record that starts with a ClientHello. */
    RECORD_OF_HANDSHAKE = 22,
    TLS_MAJOR_VERSION = 3,
    HELLO_TYPE_AT = 5,
    CLIENT_HELLO = 1,
    CLIENT_RANDOM_AT = 11,
};

struct lock http_lock;
static struct connection *connections;
static char buffer[256 << 10]; /* a body's bytes are only counted, so most of it is never touched */

struct connection *connection_new(void)
{
    struct connection *connection = heap_allocate(sizeof *connection);
    if (!connection) {
        if (session.recording && session.records_http)
            trace_writer_flag_gap(&session.writer, TRACE_GAP_NO_SPACE);
        return NULL;
    }
    connection->decoder.report = request_record;
    connection->references = 1;
    connection->link = &connections;
    if ((connection->next = connections))
        connections->link = &connection->next;
    return connections = connection;
}

static void end_decoder(void *decoder)
{
    decoder_end(decoder);
}

void connection_release(struct connection *connection)
{
    if (--connection->references)
        return;
    if (connection->decoder.http1 || connection->decoder.http2)
        host_on_work_stack(end_decoder, &connection->decoder);
    if ((*connection->link = connection->next))
        connection->next->link = connection->link;
    heap_free(connection);
}

/* The header is kept up to date, since the process may be killed at any time. */
static void admit(struct connection *connection)
{
    bool is_excused =
        (connection->session && !connection->has_socket) || connection->cover == COVER_DECODED ||
        (connection->cover == COVER_GREETED && connection->undecoded_bytes < LONGEST_HANDSHAKE);
    enum trace_undecoded kind = connection->cover ? TRACE_UNDECODED_TLS : TRACE_UNDECODED_PLAIN;
    for (unsigned i = 0; i < TRACE_UNDECODED_KINDS && session.recording; i++) {
        uint64_t bytes = i == kind && !is_excused ? connection->undecoded_bytes : 0;
        if (bytes != connection->admitted[i])
            session.writer.header->undecoded_bytes[i] += bytes - connection->admitted[i];
        connection->admitted[i] = bytes;
    }
}

void connection_miss(struct connection *connection, uint64_t bytes)
{
    connection->received_bytes += bytes;
    if (connection->is_followed) {
        connection->undecoded_bytes += bytes;
        admit(connection);
    } else if (!connection->is_served && !connection->is_ignored && session.recording) {
        session.writer.header->network_bytes += bytes;
    }
}

bool connection_cover(const uint8_t client_random[CLIENT_RANDOM_SIZE], enum cover cover)
{
    struct connection *connection = connections;
    while (connection && !(connection->cover &&
                           !memcmp(connection->client_random, client_random, CLIENT_RANDOM_SIZE)))
        connection = connection->next;
    if (connection && connection->cover != COVER_DECODED) {
        connection->cover = cover;
        admit(connection);
    }
    return connection;
}

struct piece {
    struct decoder *decoder;
    enum direction direction;
    size_t size;
};

static void feed_piece(void *argument)
{
    const struct piece *piece = argument;
    decoder_feed(piece->decoder, piece->direction, buffer, piece->size);
}

static void fail_decoder(struct decoder *decoder)
{
    decoder->has_failed = true;
    host_on_work_stack(end_decoder, decoder);
}

static void feed(struct decoder *decoder, enum direction direction, uintptr_t address, size_t size)
{
    while (size && !decoder->has_failed) {
        uint64_t blind = decoder_blind_bytes(decoder, direction);
        struct piece piece = {decoder, direction,
                              MIN(size, blind ? MIN(blind, sizeof buffer) : COPIED_AT_ONCE)};
        if (blind || (address && host_copy_in(buffer, address, piece.size)))
            host_on_work_stack(feed_piece, &piece);
        else
            fail_decoder(decoder);
        address += address ? piece.size : 0;
        size -= piece.size;
    }
}

static struct iovec vector_at(struct program_bytes bytes, size_t index)
{
    struct iovec vector = {(void *)bytes.address, bytes.size};
    if (bytes.vector_count &&
        !host_copy_in(&vector, bytes.address + index * sizeof vector, sizeof vector))
        vector.iov_len = 0;
    return vector;
}

static void feed_all(struct decoder *decoder, enum direction direction, struct program_bytes bytes,
                     uint64_t passed)
{
    size_t left = bytes.size;
    for (size_t i = 0; i < MAX(bytes.vector_count, 1) && left; i++) {
        struct iovec vector = vector_at(bytes, i);
        size_t size = MIN(vector.iov_len, left), skipped = MIN(size, passed);
        feed(decoder, direction, vector.iov_base ? (uintptr_t)vector.iov_base + skipped : 0,
             size - skipped);
        passed -= skipped;
        left -= size;
    }
}

/* It may follow a proxy's tunnel, or another protocol's first words. */
static void look_for_hello(struct connection *connection, struct iovec first)
{
    uint8_t hello[CLIENT_RANDOM_AT + CLIENT_RANDOM_SIZE];
    if (connection->decoder.http1 || connection->decoder.http2 || first.iov_len < sizeof hello ||
        !host_copy_in(hello, (uintptr_t)first.iov_base, sizeof hello) ||
        hello[0] != RECORD_OF_HANDSHAKE || hello[1] != TLS_MAJOR_VERSION ||
        hello[HELLO_TYPE_AT] != CLIENT_HELLO)
        return;
    connection->cover = COVER_UNSEEN;
    memcpy(connection->client_random, hello + CLIENT_RANDOM_AT, CLIENT_RANDOM_SIZE);
}

void connection_offer(struct thread *thread, struct connection *connection,
                      struct program_bytes bytes, struct frame_state caller)
{
    struct decoder *decoder = &connection->decoder;
    if (connection->is_followed && !connection->cover && bytes.address)
        look_for_hello(connection, vector_at(bytes, 0));
    if (!connection->is_followed || connection->cover || decoder->has_failed)
        return;
    const uint32_t UNKNOWN = UINT32_MAX;
    decoder->origin = (struct request_origin){thread_time_ns(thread), thread->tid,
                                              thread->process->phase, UNKNOWN};
    feed_all(decoder, SENT, bytes,
             decoder->sent_bytes - MIN(connection->accepted_bytes, decoder->sent_bytes));
    decoder->origin.stack = 0;
    for (struct exchange *exchange = decoder->pending; exchange; exchange = exchange->next)
        if (exchange->origin.stack == UNKNOWN)
            exchange->origin.stack = decoder->origin.stack =
                decoder->origin.stack ?: wakers_stack(thread, caller);
}

void connection_receive(struct connection *connection, struct program_bytes bytes)
{
    bool is_decoded = connection->is_followed && !connection->cover;
    if (is_decoded)
        feed_all(&connection->decoder, RECEIVED, bytes, 0);
    if (is_decoded && !connection->decoder.has_failed)
        connection->received_bytes += bytes.size;
    else
        connection_miss(connection, bytes.size);
}

void connection_ended(struct connection *connection)
{
    if (connection->decoder.pending)
        fail_decoder(&connection->decoder);
}

static void report_pending(UNUSED void *nothing)
{
    for (struct connection *connection = connections; connection; connection = connection->next) {
        struct decoder *decoder = &connection->decoder;
        for (const struct exchange *exchange = decoder->pending; exchange;
             exchange = exchange->next)
            if (exchange->is_whole)
                request_record(decoder, exchange, false);
        decoder_disown(decoder);
    }
}

void connections_flush(const struct thread *thread)
{
    if (!connections || thread->is_guest)
        return;
    LOCKED(&http_lock);
    sockets_check_all();
    host_on_work_stack(report_pending, NULL);
}

void connections_before_fork(void)
{
    lock_acquire(&http_lock);
}

void connections_after_fork(bool in_child)
{
    for (struct connection *each = connections; in_child && each; each = each->next) {
        decoder_disown(&each->decoder);
        each->is_inherited = true;
        each->undecoded_bytes = 0;
        memset(each->admitted, 0, sizeof each->admitted);
    }
    lock_release(&http_lock);
}
