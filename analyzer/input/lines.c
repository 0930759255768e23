#include "analyzer/input/lines.h"

static const int PIECE_SIZE = 128 << 10;

struct line_reader line_reader_for(struct input *input)
{
    return (struct line_reader){.input = input, .buffer = g_string_new(NULL)};
}

void line_reader_clear(struct line_reader *lines)
{
    g_string_free(lines->buffer, true);
}

/* Turns CRLF and CR into LF, in place. Returns the new size. */
static size_t unify_endings(struct line_reader *lines, char *piece, size_t size)
{
    if (!lines->after_cr && !memchr(piece, '\r', size))
        return size;
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        bool ends_crlf = lines->after_cr && piece[i] == '\n';
        lines->after_cr = piece[i] == '\r';
        if (!ends_crlf)
            piece[kept++] = lines->after_cr ? '\n' : piece[i];
    }
    return kept;
}

/* Appends to the unfinished line at `next`. */
static bool refill(struct line_reader *lines, GError **error)
{
    size_t kept = g_string_erase(lines->buffer, 0, lines->next)->len;
    char *piece = g_string_set_size(lines->buffer, kept + PIECE_SIZE + LINE_PADDING)->str + kept;
    gssize size = input_read(lines->input, piece, PIECE_SIZE, error);
    g_string_truncate(lines->buffer, kept + unify_endings(lines, piece, MAX(size, 0)));
    lines->next = 0;
    lines->refills++;
    lines->at_end = size < PIECE_SIZE;
    return size >= 0;
}

bool line_reader_next(struct line_reader *lines, GError **error)
{
    for (size_t searched = 0; !lines->failed; lines->failed = !refill(lines, error)) {
        size_t held = lines->buffer->len - lines->next;
        lines->text = lines->buffer->str + lines->next;
        const char *ending = memchr(lines->text + searched, '\n', held - searched);
        searched = lines->length = ending ? (size_t)(ending - lines->text) : held;
        if (!ending && !lines->at_end && held <= LINE_LIMIT)
            continue;
        if (held == 0)
            return false;
        lines->number++;
        lines->next += lines->length + (ending != NULL);
        lines->text[lines->length] = '\0';
        lines->failed = lines->length > LINE_LIMIT;
        return !lines->failed ||
               line_reader_fail(lines, error, "longer than the limit of %d MiB; is this text?",
                                LINE_LIMIT >> 20);
    }
    return false;
}
