/* Works out from a table's first lines how it is separated, and which column holds what. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum range_column {
    RANGE_OFFSET,
    RANGE_LENGTH,
    RANGE_PHASE, /* optional */
    RANGE_PATH,  /* optional */
    RANGE_COLUMN_COUNT,
};

#define RANGE_NO_COLUMN G_MAXUINT

struct range_columns {
    char separator;
    guint width; /* how many fields the first line has */
    guint place[RANGE_COLUMN_COUNT];
};

enum range_line {
    RANGE_LINE_HEADER,
    RANGE_LINE_DATA,      /* it has two numbers, taken as offset and length */
    RANGE_LINE_AMBIGUOUS, /* it has more */
    RANGE_LINE_OTHER,
};

/* Fills in `columns` for a header or data. */
enum range_line range_columns_detect(struct range_columns *columns, const char *line);

/* Whether these fields are a header that agrees with `columns`, as where logs were joined. */
bool range_columns_repeated(const struct range_columns *columns, const GPtrArray *fields);
