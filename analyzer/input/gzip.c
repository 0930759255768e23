#include "analyzer/input/layer.h"

#include "analyzer/base/error.h"

#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16
};

struct gzip_layer {
    struct input input;
    z_stream stream;
    bool between_members; /* `cat a.gz b.gz` is a gzip file too */
    uint8_t packed[INPUT_LAYER_BUFFER_SIZE];
};

static bool unpack_some(struct gzip_layer *gzip, GError **error)
{
    z_stream *stream = &gzip->stream;
    if (gzip->between_members) {
        /* Tape and block devices pad with zeros, which gzip accepts. */
        for (; stream->avail_in > 0 && *stream->next_in == 0; stream->avail_in--)
            stream->next_in++;
        if (stream->avail_in == 0)
            return true;
        inflateReset(stream);
    }
    int status = inflate(stream, Z_NO_FLUSH);
    gzip->between_members = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END)
        return fail(error, "%s: the gzip data is damaged: %s", input_name(&gzip->input),
                    stream->msg ? stream->msg : zError(status));
    return true;
}

static gssize read_gzip(struct input *input, void *buffer, size_t size, GError **error)
{
    struct gzip_layer *gzip = (struct gzip_layer *)input;
    z_stream *stream = &gzip->stream;
    stream->next_out = buffer;
    stream->avail_out = size = MIN(size, G_MAXINT);
    while (stream->avail_out == size) {
        if (stream->avail_in == 0) {
            gssize count = input_read(input->below, gzip->packed, sizeof gzip->packed, error);
            if (count == 0 && !gzip->between_members) {
                fail(error, "%s: the gzip data is cut short", input_name(input));
                return -1;
            }
            if (count <= 0)
                return count;
            stream->next_in = gzip->packed;
            stream->avail_in = count;
        }
        if (!unpack_some(gzip, error))
            return -1;
    }
    return size - stream->avail_out;
}

static void release_gzip(struct input *input)
{
    inflateEnd(&((struct gzip_layer *)input)->stream);
}

struct input *gzip_layer_new(struct input *below)
{
    struct gzip_layer *gzip = g_new0(struct gzip_layer, 1);
    gzip->input = (struct input){.read = read_gzip, .release = release_gzip, .below = below};
    if (inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) != Z_OK)
        g_error("out of memory");
    return &gzip->input;
}
