/* One stream of bytes from a client's side: a TCP socket, or the clear text of a TLS session. */
#pragma once

#include "preload/http/decode/decoder.h"
#include "preload/http/http.h"

enum {
    CLIENT_RANDOM_SIZE = 32
};

/* With memory buffers, only the client's random number ties a session to the socket under it. */
enum cover {
    COVER_NONE,    /* it carries no TLS */
    COVER_UNSEEN,  /* it does, of no library that is hooked */
    COVER_GREETED, /* a hooked library has shaken hands */
    COVER_DECODED,
};

struct connection {
    struct decoder decoder; /* first, so that its reports find the connection */
    struct connection *next, **link;
    unsigned references;
    bool is_followed; /* it is to be decoded */
    bool is_served;   /* it leads to the server of --serve, which records what is not followed */
    bool is_ignored;
    bool is_inherited;

    const void *session; /* NULL for a socket */
    struct connection *next_session;
    bool has_socket; /* which a session has been found to cover */
    enum cover cover;
    uint8_t client_random[CLIENT_RANDOM_SIZE];

    uint64_t accepted_bytes, received_bytes, undecoded_bytes;
    uint64_t admitted[TRACE_UNDECODED_KINDS]; /* what the trace's header has of those */

    /* For a pair of sockets, by which one thread wakes another. */
    bool is_channel;
    uint32_t sleeper, waker, waker_stack;
};

/* For all of this folder. It is taken before the shim's other locks. */
extern struct lock http_lock;

/* Has one reference. NULL without memory. */
struct connection *connection_new(void);
void connection_release(struct connection *connection);

/* Bytes in the program's memory: `size` of them, in a buffer or in `vector_count` struct iovecs. */
struct program_bytes {
    uintptr_t address; /* 0 for those that the kernel moved by itself */
    size_t size, vector_count;
};

/*
 * Bytes are decoded before they are sent, since another thread may get the reply before the call
 * has returned. What was not accepted is passed over when it is offered again.
 */
void connection_offer(struct thread *thread, struct connection *connection,
                      struct program_bytes bytes, struct frame_state caller);
void connection_receive(struct connection *connection, struct program_bytes bytes);

/* The server will send no more. */
void connection_ended(struct connection *connection);

/* For bytes that came past the hooks. */
void connection_miss(struct connection *connection, uint64_t bytes);

/* Returns whether any connection has this random number. */
bool connection_cover(const uint8_t client_random[CLIENT_RANDOM_SIZE], enum cover cover);

/* Has the kernel say whether any socket received more than was seen. */
void sockets_check_all(void);

/* A decoder's `report`. */
void request_record(struct decoder *decoder, const struct exchange *exchange, bool is_part);

/* An event loop's requests are charged to the thread that last woke it to make them. */
uint32_t wakers_stack(struct thread *thread, struct frame_state caller);
void wakers_waking(struct thread *thread, struct connection *channel, struct frame_state caller);
void wakers_woken(const struct thread *thread, struct connection *channel);

/*
 * A loop that is awake may start on new work before the byte is sent. So once its waker has had an
 * answer and run on, the loop waits a little for that byte, once. Only the first needs the lock.
 */
void wakers_answered(uint32_t tid);
void wakers_resumed(const struct thread *thread);
void wakers_await(const struct thread *thread);
