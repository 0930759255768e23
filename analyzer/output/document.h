/*
 * A command's result: headings, notes and tables, in order.
 *
 *   text, Markdown   all of them, but for data_only tables and tables with no rows
 *   JSON             {"schema": 1, then each member and each table that has a key}
 *   CSV              the first table that has a key
 */
#pragma once

#include "analyzer/output/json_writer.h"
#include "analyzer/output/table.h"

enum output_format {
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum part_kind {
    PART_HEADING,
    PART_NOTE,
    PART_FOOTNOTE, /* stays below whatever is added after it */
    PART_CODE,
    PART_TABLE,
    PART_MEMBER,
};

struct part {
    enum part_kind kind;
    char *text; /* a member's key */
    enum style style;
    char *json;
    struct table *table;
};

typedef struct document {
    GArray *parts; /* struct part */
    unsigned footnote_count;
} Document;

struct document *document_new(void);
void document_free(struct document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

struct table *document_add_table(struct document *document, const char *key, const char *title);
struct table *document_find_table(const struct document *document, const char *key);

/* For people. Each is one line or paragraph; names in it are escaped when it is written. */
G_GNUC_PRINTF(4, 5)
void document_add_text(struct document *document, enum part_kind kind, enum style style,
                       const char *format, ...);
#define document_add_heading(to, ...) document_add_text(to, PART_HEADING, STYLE_BOLD, __VA_ARGS__)
#define document_add_note(to, style, ...) document_add_text(to, PART_NOTE, style, __VA_ARGS__)
#define document_add_footnote(to, ...) document_add_text(to, PART_FOOTNOTE, STYLE_DIM, __VA_ARGS__)

/* For people: lines to paste. */
void document_add_code(struct document *document, const char *code);

/* For JSON. document_add_json finishes a writer that has no stream. */
void document_add_member(struct document *document, const char *key, struct cell value);
void document_add_json(struct document *document, const char *key, struct json_writer *json);
void document_add_list(struct document *document, const char *key, const struct member *members,
                       size_t count);
#define document_add_object(to, key, ...)                                                          \
    document_add_list(to, key, LIST_OF(struct member, __VA_ARGS__))
void document_add_texts(struct document *document, const char *key, const GPtrArray *texts);

void document_write(const struct document *document, enum output_format format, FILE *out);

/* Writes `text` escaped, between two pieces of markup. */
void html_write_text(FILE *out, const char *before, const char *text, const char *after);

/* Parts from `first` up to, and without, `end`, as pieces of a page. Headings get this level. */
void html_write_parts(FILE *out, const struct document *document, unsigned first, unsigned end,
                      unsigned heading_level);
