/* The state of an open URL. */
#pragma once

#include "analyzer/base/regular_file.h"
#include "analyzer/base/remote/transfer.h"

enum {
    MOST_FETCHED_BYTES = 1 << 30
};

struct remote {
    struct file_source source;
    const char *name;
    char *url; /* where the first request's redirects led */
    uint64_t size;
    char *etag, *modified;
    GError *error;

    GTree *pieces; /* GBytes by their offsets; none overlap */
    uint64_t held_bytes;

    GArray *wanted;       /* of struct byte_span */
    uint64_t spare_bytes; /* that may yet be fetched unasked, to save requests */
    enum {
        LISTS_UNTRIED,
        LISTS_SERVED,
        LISTS_REFUSED
    } lists; /* of ranges in one request */
    bool is_rehearsing;
};

/* Copies what is held of a span to `buffer`, unless that is NULL, and lists the rest in `absent`.
 */
void pieces_read(const struct remote *remote, struct byte_span span, char *buffer, GArray *absent);
void pieces_add(struct remote *remote, uint64_t offset, const char *data, uint64_t length);

/* Keeps the bytes of a reply, or says what is wrong with it. The first one tells the size. */
bool reply_take(struct remote *remote, const struct transfer *reply, bool is_first, GError **error);

/* Empties `wanted` into the pieces, or sets `error`. */
void fetch_wanted(struct remote *remote);
