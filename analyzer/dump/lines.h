/* Builds lines from ready-made pieces and digits, several times faster than stdio could. */
#pragma once

#include "analyzer/output/digits.h"
#include "analyzer/scan/scan.h"

enum {
    LINE_BUFFER_FLUSH_SIZE = 128 << 10,
    PIECE_STEP = 32, /* pieces are copied this much at a time, so they and the buffer are padded */
};

struct piece {
    char *bytes; /* NULL until it is made */
    size_t size;
};

struct line_buffer {
    FILE *out;
    char *bytes;
    size_t size, capacity;
    bool failed; /* the stream keeps the error */
};

/* Takes the string over. */
struct piece piece_from(GString *text);
void pieces_free(struct piece *pieces, size_t count);

/* Writes what it holds, and makes this much room. 0 frees it. */
void line_buffer_flush(struct line_buffer *buffer, size_t room);

/* Returns room for pieces of `size` bytes, and for a line's literals and numbers. */
static inline char *line_buffer_begin(struct line_buffer *buffer, size_t size)
{
    size += 1024;
    if (buffer->capacity - buffer->size < size)
        line_buffer_flush(buffer, size);
    return buffer->bytes + buffer->size;
}

static inline void line_buffer_end(struct line_buffer *buffer, const char *end)
{
    buffer->size = end - buffer->bytes;
}

#define put_literal(at, text) ((char *)memcpy(at, text, sizeof(text) - 1) + sizeof(text) - 1)

static inline char *put_piece(char *at, struct piece piece)
{
    for (size_t done = 0; done < piece.size; done += PIECE_STEP)
        memcpy(at + done, piece.bytes + done, PIECE_STEP);
    return at + piece.size;
}

/*
 * Turns events into lines whose loads touch every byte of their range. A strided run needs a line
 * for each load, unless its neighbours fill its gaps, as those of an unrolled loop do.
 */
struct line {
    uint64_t offset, length;
    uint64_t count, bytes;
};

struct line_taker {
    void *context;
    /* Returns false to stop. */
    bool (*emit)(void *context, const struct trace_event *event, struct line line);
    /* Whether loads with these two stacks may share a line; NULL if any may. */
    bool (*stacks_are_alike)(void *context, uint32_t first, uint32_t second);
};

/* Scans the selection in order of time. */
bool fold_events(const struct trace_selection *selection, unsigned kinds, struct line_taker taker,
                 GError **error);
