/* Private to this folder: a table's columns, numbers and totals. */
#pragma once

#include "analyzer/input/row.h"
#include "analyzer/ranges/ranges.h"

/*
 * Reads a whole number: plain, hexadecimal, with a fraction of zeros or an exact exponent, or with
 * grouped thousands where the separator leaves no doubt about those. Returns NULL, or what is wrong
 * with it.
 */
const char *field_to_count(const char *field, char separator, uint64_t *count);

enum range_column {
    RANGE_OFFSET,
    RANGE_LENGTH,
    RANGE_PHASE, /* optional */
    RANGE_PATH,  /* optional */
    RANGE_COLUMN_COUNT,
    RANGE_NUMBER_COUNT = RANGE_PHASE,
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

/* Whether the row gives the columns' unit, or their header again, as where logs were joined. */
bool range_columns_repeated(const struct range_columns *columns, const struct row *row);

/* What a spreadsheet would work out from some rows' offsets and lengths. */
struct statistics {
    double count, sum[RANGE_NUMBER_COUNT], least[RANGE_NUMBER_COUNT], most[RANGE_NUMBER_COUNT];
};

/* From surely a range to surely a total. */
enum row_role {
    ROW_RANGE,
    ROW_NAMED_AS_TOTAL,  /* in doubt: its numbers are not those of a total */
    ROW_SUMS_AS_TOTAL,   /* in doubt: nothing names it as one */
    ROW_PARTLY_AS_TOTAL, /* it has the name and the length of one, but not the offset */
    ROW_TOTAL_IF_LAST,   /* it has the name and the numbers of one, as a read could by chance */
    ROW_TOTAL,
    ROW_NOTE,
};

/* Starts zeroed. */
struct totals {
    struct statistics all, undoubted, group; /* a group ends at any row but a sure range */
    bool after_total;
    char last_label[64];
    enum row_role last_role; /* of the last row that was not skipped */
    uint64_t last_line;
    uint64_t first_named_line; /* of the first range that has a total's name; or 0 */
    double first_named_length;
    uint64_t skipped, first_skipped_line;
};

#define SETTLE_DOUBT "Remove it, or if it is a range, write its offset in hexadecimal"

/*
 * Takes each row in turn, with its offset as written. Of its `numbers`, one whose field has no
 * digit is NAN. `row` may have no fields if those are all it holds.
 */
enum row_role totals_judge(struct totals *totals, const struct row *row, const char *offset,
                           const double *numbers);
void totals_add(struct totals *totals, enum row_role role, uint64_t line, const double *numbers);

/* Warns of what was skipped. A row in doubt is a range among ranges, but an error at the end. */
bool totals_finish(const struct totals *totals, const char *name, char separator, GError **error);
