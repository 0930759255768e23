/* One typed value. JSON and CSV get it exactly; text and Markdown get it as people read it. */
#pragma once

#include "analyzer/base/base.h"

enum cell_type {
    CELL_NONE, /* left out of a JSON row, and blank elsewhere */
    CELL_NULL, /* null in JSON, and "-" for people */
    CELL_TEXT,
    CELL_PATH, /* text whose end matters most, should it be shortened */
    CELL_JSON, /* text that is already JSON */
    CELL_BOOL,
    CELL_COUNT,
    CELL_ID, /* an offset, pid or the like: no separators */
    CELL_BYTES,
    CELL_NANOSECONDS,
    CELL_INTEGER,
    CELL_REAL,
    CELL_FLOAT, /* a real that keeps its point in JSON and CSV: 2.0, as Python writes it */
    CELL_SECONDS,
    CELL_RATIO,
    CELL_FRACTION, /* shown as a percentage */
    CELL_DOLLARS,
    CELL_BAR, /* a fraction, drawn */
};

struct cell {
    enum cell_type type;
    enum style style; /* on a terminal */
    union {
        const char *text;
        uint64_t count;
        int64_t integer;
        double real;
    };
};

#define cell_none() ((struct cell){.type = CELL_NONE})
#define cell_null() ((struct cell){.type = CELL_NULL})
#define cell_bool(value) ((struct cell){.type = CELL_BOOL, .count = (bool)(value)})
#define cell_count(value) ((struct cell){.type = CELL_COUNT, .count = (value)})
#define cell_id(value) ((struct cell){.type = CELL_ID, .count = (value)})
#define cell_bytes(value) ((struct cell){.type = CELL_BYTES, .count = (value)})
#define cell_nanoseconds(value) ((struct cell){.type = CELL_NANOSECONDS, .count = (value)})
#define cell_integer(value) ((struct cell){.type = CELL_INTEGER, .integer = (value)})
#define cell_real(value) ((struct cell){.type = CELL_REAL, .real = (value)})
#define cell_float(value) ((struct cell){.type = CELL_FLOAT, .real = (value)})
#define cell_seconds(value) ((struct cell){.type = CELL_SECONDS, .real = (value)})
#define cell_ratio(value) ((struct cell){.type = CELL_RATIO, .real = (value)})
#define cell_fraction(value) ((struct cell){.type = CELL_FRACTION, .real = (value)})
#define cell_dollars(value) ((struct cell){.type = CELL_DOLLARS, .real = (value)})
#define cell_bar(value) ((struct cell){.type = CELL_BAR, .style = STYLE_ACCENT, .real = (value)})

/* A NULL string gives a null cell. */
static inline struct cell cell_string(enum cell_type type, const char *text)
{
    return (struct cell){.type = text ? type : CELL_NULL, .text = text};
}
#define cell_text(value) cell_string(CELL_TEXT, value)
#define cell_path(value) cell_string(CELL_PATH, value)
#define cell_json(value) cell_string(CELL_JSON, value)

static inline struct cell cell_styled(struct cell cell, enum style style)
{
    cell.style = style;
    return cell;
}

static inline bool cell_holds_text(struct cell cell)
{
    return cell.type == CELL_TEXT || cell.type == CELL_PATH || cell.type == CELL_JSON;
}

static inline bool cell_holds_real(struct cell cell)
{
    return cell.type >= CELL_REAL;
}

/* True for none, null, zero and "". */
bool cell_is_empty(struct cell cell);

/* For people, with text passed through `escape`. */
void cell_append_human(GString *out, struct cell cell, void (*escape)(GString *, const char *));
void cell_append_json(GString *out, struct cell cell);
void cell_append_csv(GString *out, struct cell cell);
