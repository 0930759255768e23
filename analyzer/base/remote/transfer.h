/* Range requests, made side by side. */
#pragma once

#include "analyzer/base/base.h"

struct byte_span {
    uint64_t start, end;
};

struct transfer {
    const struct byte_span *spans;
    unsigned span_count;

    /* The reply. Each text is NULL if it had none. */
    long status;
    GString *body;
    char *content_range, *etag, *modified, *encoding;
    char *final_url;  /* after redirects */
    char *failure;    /* why it did not come whole */
    bool is_too_long; /* it held more than was asked for, and was cut off */
};

/* Fails only without libcurl. Once one has a `failure` or a wrong status, no more are started. */
bool transfers_run(const char *url, struct transfer *transfers, unsigned count, GError **error);
void transfer_clear(struct transfer *transfer);
