/* One row of CSV, split into its fields. */
#pragma once

#include "analyzer/base/base.h"

#include <csv.h>

typedef struct row {
    struct csv_parser parser;
    GPtrArray *fields; /* unquoted and trimmed */
    GString *texts;
    bool is_whole; /* false while a quoted field goes on in the next line */
} Row;

struct row row_new(void);
void row_clear(struct row *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Row, row_clear)

/* Takes a row's first line, which it may change, once the row before is whole. A separator of ' '
 * is any run of blanks. */
void row_start(struct row *row, char *line, char separator);
void row_continue(struct row *row, const char *line);

static inline const char *row_field(const struct row *row, guint place)
{
    return place < row->fields->len ? row->fields->pdata[place] : "";
}
