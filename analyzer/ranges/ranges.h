/* Reads a table of byte ranges of one file, as logs and spreadsheets write it. */
#pragma once

#include "analyzer/input/input.h"

struct range_row {
    uint64_t offset, length; /* neither is above INT64_MAX */
    const char *phase;       /* may be empty */
    uint64_t line;
};

/* Returns false, with an error that gives only the cause, to stop. */
typedef bool range_handler(void *context, const struct range_row *row, GError **error);

enum range_style {
    RANGES_TABLE,
    RANGES_LIST, /* a line of two numbers may also have any separator, and a comment after it */
};

/* Errors start with the input's name and the line. Totals and notes that it skips get a warning. */
bool ranges_read(struct input *input, enum range_style style, range_handler *handler, void *context,
                 GError **error);
