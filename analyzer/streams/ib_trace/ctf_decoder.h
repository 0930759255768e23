/* Finds CTF traces, and decodes them with libbabeltrace2 into a stream of plain records. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

enum {
    CTF_STALL_SECONDS = 10 /* of processor time with no progress */
};

enum ctf_record_kind {
    CTF_MESSAGE,           /* number: Unix time in ns; text: what an ib_trace logger said */
    CTF_FOREIGN_EVENTS,    /* number: how many */
    CTF_DISCARDED_EVENTS,  /* number: how many */
    CTF_DISCARDED_PACKETS, /* number: how many */
    CTF_ERROR,             /* text: the cause. The last record. */
    CTF_END,               /* the last record */
};

struct ctf_record {
    int64_t number;
    uint32_t kind;
    uint32_t text_length; /* the text follows */
};

/* Every folder at or below `root` that has a metadata file, sorted. Fails if there is none, or if
 * a stream is shorter than its index says. */
GPtrArray *ctf_find_traces(const char *root, GError **error);

/* Writes the events of all `traces` in order of time. It is meant for a process of its own, and
 * frees nothing. */
void ctf_decode(const GPtrArray *traces, FILE *out);
