/* Streams the events of a Chrome-format trace, with the fields that tell of kernels. */
#pragma once

#include "analyzer/input/json.h"
#include "analyzer/streams/slice.h"

enum chrome_field {
    CHROME_NAME,
    CHROME_CATEGORY,
    CHROME_PID,
    CHROME_TS,
    CHROME_DUR,
    CHROME_FIRST_ARGUMENT,
    CHROME_ARG_BEGIN_NS = CHROME_FIRST_ARGUMENT,
    CHROME_ARG_END_NS,
    CHROME_ARG_PID,
    CHROME_ARG_ARGS,
    CHROME_ARG_KERNEL,
    CHROME_ARG_CORRELATION,
    CHROME_FIELD_COUNT,
};

/* As messages name each field. */
const char *chrome_field_name(enum chrome_field field);

struct chrome_event {
    struct slice fields[CHROME_FIELD_COUNT]; /* a string's or number's text; empty if absent */
    struct slice tokens;                     /* the whole event, if asked for; see tokens.h */
};

/* What the file says outside its events. */
struct chrome_header {
    bool has_events;
    bool has_kineto_keys;
    int64_t base_time_ns;
    const char *other_format; /* "rocprofv3's JSON", if a key gave that away */
};

typedef bool chrome_event_handler(void *context, const struct chrome_event *event, GError **error);

bool chrome_events_read(struct input *input, bool keep_tokens, chrome_event_handler *handler,
                        void *context, struct chrome_header *header, GError **error);
