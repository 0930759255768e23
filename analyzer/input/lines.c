#include "analyzer/input/lines.h"

#include "analyzer/base/error.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 128 * 1024
};

struct line_reader line_reader_for(struct input *input)
{
    return (struct line_reader){
        .input = input, .buffer = g_malloc(FIRST_CAPACITY + 1), .capacity = FIRST_CAPACITY};
}

void line_reader_clear(struct line_reader *lines)
{
    g_clear_pointer(&lines->buffer, g_free);
}

bool line_reader_fail(const struct line_reader *lines, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%" PRIu64 ": %s", input_name(lines->input), lines->number, cause);
}

static size_t find(const struct line_reader *lines, size_t from, char wanted)
{
    const char *found = memchr(lines->buffer + from, wanted, lines->end - from);
    return found ? (size_t)(found - lines->buffer) : lines->end;
}

/* Appends to the unfinished line at `start`. */
static bool refill(struct line_reader *lines, GError **error)
{
    size_t kept = lines->end - lines->start;
    if (kept > LINE_LIMIT) {
        lines->number++;
        return line_reader_fail(lines, error, "longer than the limit of %d MiB; is this text?",
                                LINE_LIMIT >> 20);
    }
    if (lines->start > 0)
        memmove(lines->buffer, lines->buffer + lines->start, kept);
    if (kept == lines->capacity) {
        lines->capacity = MIN(lines->capacity * 2, LINE_LIMIT + 1);
        lines->buffer = g_realloc(lines->buffer, lines->capacity + 1);
    }
    gssize count = input_read(lines->input, lines->buffer + kept, lines->capacity - kept, error);
    if (count < 0)
        return false;
    lines->at_end = count == 0;
    lines->start = 0;
    lines->end = kept + count;
    lines->next_cr = find(lines, kept, '\r');
    lines->next_lf = find(lines, kept, '\n');
    return true;
}

static void advance(struct line_reader *lines, size_t start)
{
    lines->start = start;
    if (lines->next_cr < start)
        lines->next_cr = find(lines, start, '\r');
    if (lines->next_lf < start)
        lines->next_lf = find(lines, start, '\n');
}

static bool take_line(struct line_reader *lines, size_t ending)
{
    lines->text = lines->buffer + lines->start;
    lines->length = ending - lines->start;
    lines->terminated = ending < lines->end;
    lines->after_cr = lines->terminated && ending == lines->next_cr;
    lines->number++;
    advance(lines, ending + lines->terminated);
    lines->text[lines->length] = '\0';
    return true;
}

bool line_reader_next(struct line_reader *lines, GError **error)
{
    for (;;) {
        size_t ending = MIN(lines->next_cr, lines->next_lf);
        if (ending == lines->end && !lines->at_end) {
            lines->failed = !refill(lines, error);
            if (lines->failed)
                return false;
        } else if (lines->start == lines->end) {
            return false;
        } else if (lines->after_cr && lines->start == lines->next_lf) {
            lines->after_cr = false;
            advance(lines, lines->start + 1);
        } else {
            return take_line(lines, ending);
        }
    }
}
