#include "analyzer/dump/lines.h"

struct piece piece_from(GString *text)
{
    struct piece piece = {g_malloc0(text->len + PIECE_STEP), text->len};
    memcpy(piece.bytes, text->str, text->len);
    g_string_free(text, TRUE);
    return piece;
}

void pieces_free(struct piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_free(pieces[i].bytes);
    g_free(pieces);
}

void line_buffer_flush(struct line_buffer *buffer, size_t room)
{
    progress_give_way(buffer->out);
    if (buffer->size)
        fwrite(buffer->bytes, 1, buffer->size, buffer->out);
    buffer->failed = ferror(buffer->out);
    buffer->size = 0;
    buffer->capacity = room ? MAX(room, LINE_BUFFER_FLUSH_SIZE) : 0;
    buffer->bytes = g_realloc(buffer->bytes, buffer->capacity);
}
