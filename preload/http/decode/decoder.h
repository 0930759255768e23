/*
 * Turns the clear text of one connection, as its client sees it, into requests. It keeps nothing
 * that may be a secret: of the headers only the host, the range and the length, and of the target
 * only the path. It calls libraries, so the shim runs it under host_on_work_stack.
 */
#pragma once

#include "common/text.h"
#include "common/trace/format.h"

enum {
    LONGEST_HOST = 264,
    LONGEST_URL_PATH = 3584, /* a longer one is cut */
};

/* Who made a request. */
struct request_origin {
    uint64_t start_ns;
    uint32_t tid, phase, stack;
};

struct exchange {
    struct exchange *next;
    struct request_origin origin;
    uint32_t stream;
    uint64_t position; /* of its first byte, among those that the client wrote */
    bool is_whole;     /* the request's headers are */
    bool is_secure;
    uint8_t method;          /* enum trace_call */
    uint16_t status;         /* 0 while there is no reply */
    uint64_t offset, length; /* of the body so far, or of its latest part */
    uint64_t file_size;      /* 0 if the reply does not tell */
    bool is_encoded;         /* the body is not the file's own bytes */

    /* For a reply that holds several ranges. */
    bool has_parts;
    uint64_t part_left, next_offset, next_length;
    uint8_t line_length;
    char line[96];

    bool has_whole_path;
    uint16_t path_length;
    char host[LONGEST_HOST];
    char path[LONGEST_URL_PATH];
};

enum direction {
    SENT,
    RECEIVED
};

struct decoder {
    /* The owner sets these. A reply's ranges before its last are reported with `is_part`. */
    void (*report)(struct decoder *decoder, const struct exchange *exchange, bool is_part);
    struct request_origin origin; /* for the requests that start from now on */
    bool is_secure;

    bool has_failed;   /* for good: it is not HTTP, or not in step with it */
    bool has_requests; /* since it began, or became a tunnel */
    uint64_t sent_bytes;
    struct exchange *pending; /* oldest first */
    struct http1 *http1;
    struct http2 *http2;
};

void decoder_feed(struct decoder *decoder, enum direction direction, const char *data, size_t size);

/* How many of the next bytes are a body's, which it will count and not look at. */
uint64_t decoder_blind_bytes(const struct decoder *decoder, enum direction direction);

/* Reports the requests that are under way, as far as they came, and frees what it holds. */
void decoder_end(struct decoder *decoder);

/* Leaves the requests that are under way to another process. */
void decoder_disown(struct decoder *decoder);

/* The URL of an exchange, with no default port. */
void exchange_url(const struct exchange *exchange, char *url, size_t capacity);
