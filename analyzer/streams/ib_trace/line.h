/* Finds the ib_trace message and its time in a line of a log or of babeltrace2's text. */
#pragma once

#include "analyzer/streams/ib_trace/event.h"

struct ib_line {
    struct slice whole;
    struct slice header; /* what comes before the message, and holds the stamp */
    struct slice message;
};

/* False for a line that no ib_trace logger wrote. Colours and escapes are removed in place. */
bool ib_line_split(char *text, size_t length, struct ib_line *line);

/* Keeps one log's zoneless stamps continuous over midnight and daylight-saving changes. */
struct ib_clock {
    int64_t reference_ns; /* zoneless; a time of day with no date is put within 12 hours of it */
    int64_t previous_ns;
    int64_t correction_ns;
    bool started;
    bool just_changed; /* the last stamp came right after a daylight-saving change */
};

/* Finds the stamp in `header`, the part of `line` before its message. */
struct ib_stamp ib_stamp_of(struct ib_clock *clock, struct slice header, struct slice line);

/* Where the first "[seconds.fraction]" in `text` ends, or NULL. */
const char *ib_find_seconds_stamp(struct slice text, int64_t *ns);

/* What turns Unix time into this machine's zoneless time around then. */
int64_t ib_offset_from_unix(int64_t unix_ns);
