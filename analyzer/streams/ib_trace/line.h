/* Finds the ib_trace message in a line of a log or of babeltrace2's text. */
#pragma once

#include "analyzer/streams/ib_trace/event.h"

struct ib_line {
    struct slice whole;
    struct slice header; /* what comes before the message, and holds the stamp */
    struct slice message;
};

/* False for a line that no ib_trace logger wrote. Colours and escapes are removed in place. */
bool ib_line_split(char *text, size_t length, struct ib_line *line);
