/*
 * Reads an input line by line. Lines end in LF, CRLF or CR; the last needs no ending.
 *
 *     g_auto(LineReader) lines = line_reader_for(input);
 *     while (line_reader_next(&lines, error))
 *         use(lines.text, lines.length, lines.number);
 *     if (lines.failed)
 *         return false;
 */
#pragma once

#include "analyzer/input/input.h"

enum {
    LINE_LIMIT = 16 << 20,
    LINE_PADDING = 80, /* so many bytes past a line's end may be looked at, as lanes.h does */
};

typedef struct line_reader {
    char *text; /* ends in a zero byte and may hold others; the caller may change it in place */
    size_t length;
    uint64_t number; /* from 1 */
    bool failed;
    uint64_t refills; /* when it changes, `buffer` holds other lines */

    struct input *input; /* borrowed */
    GString *buffer;
    size_t next; /* where the next line starts in it */
    bool at_end, after_cr;
} LineReader;

struct line_reader line_reader_for(struct input *input);
void line_reader_clear(struct line_reader *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineReader, line_reader_clear)

/* False at the end, or with `failed` and an error. The text lasts until the next call. */
bool line_reader_next(struct line_reader *lines, GError **error);

/* Each sets the error "NAME:LINE: ..." and gives false. */
#define line_reader_fail(lines, error, ...)                                                        \
    line_reader_fail_at(lines, (lines)->number, error, __VA_ARGS__)
#define line_reader_fail_at(lines, line, error, format, ...)                                       \
    fail(error, "%s:%" PRIu64 ": " format, input_name((lines)->input), line, ##__VA_ARGS__)
