#include "analyzer/input/input.h"

#include <zlib.h>

enum {
    PROGRESS_THRESHOLD = 1 << 20,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
};

struct input {
    char *name;
    FILE *file;
    FILE *text;  /* the file itself, or the last decoder above it */
    char *fault; /* why a decoder stopped */
    bool shows_progress;
    char start[16];
    size_t start_size;
};

/* The state behind a stream that unpacks or recodes another. */
struct decoder {
    struct input *input;
    FILE *below;
    z_stream bytes; /* UTF-16 uses only its cursors */
    GIConv utf16;   /* NULL for gzip */
    bool may_end;
    uint8_t buffer[64 << 10];
};

#define GZIP_MAGIC "\x1f\x8b"

static const struct {
    struct slice start;
    const char *advice;
} foreign_signatures[] = {
    {SLICE_INITIALIZER(GZIP_MAGIC), "is gzipped twice; unpack it once"},
    {SLICE_INITIALIZER("\x28\xb5\x2f\xfd"), "is compressed with zstd; unpack it, or use gzip"},
    {SLICE_INITIALIZER("\xfd\x37zXZ\0"), "is compressed with xz; unpack it, or use gzip"},
    {SLICE_INITIALIZER("BZh91AY&"), "is compressed with bzip2; unpack it, or use gzip"},
    {SLICE_INITIALIZER("PK\x03\x04"),
     "is a zip archive or a spreadsheet; unpack it, or save it as text"},
    {SLICE_INITIALIZER("\xff\xfe\0\0"), "is UTF-32; save it as UTF-8"},
    {SLICE_INITIALIZER("\0\0\xfe\xff"), "is UTF-32; save it as UTF-8"},
};

/* Not gzread, which silently drops whatever follows a member and is not one. */
static void unpack(struct decoder *decoder)
{
    z_stream *bytes = &decoder->bytes;
    if (decoder->may_end) {
        /* Tape and block devices pad with zeros, and `cat a.gz b.gz` is a gzip file too. */
        for (; bytes->avail_in > 0 && *bytes->next_in == 0; bytes->avail_in--)
            bytes->next_in++;
        if (bytes->avail_in == 0)
            return;
        inflateReset(bytes);
    }
    int status = inflate(bytes, Z_NO_FLUSH);
    decoder->may_end = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        decoder->input->fault = g_strconcat(
            "the gzip data is damaged: ", bytes->msg ? bytes->msg : zError(status), NULL);
}

static void recode(struct decoder *decoder)
{
    z_stream *bytes = &decoder->bytes;
    gsize left = bytes->avail_in, room = bytes->avail_out;
    if (g_iconv(decoder->utf16, (char **)&bytes->next_in, &left, (char **)&bytes->next_out,
                &room) == (gsize)-1 &&
        errno == EILSEQ && room >= strlen("\uFFFD")) {
        size_t size = g_unichar_to_utf8(0xfffd, (char *)bytes->next_out);
        bytes->next_out += size;
        room -= size;
        bytes->next_in += sizeof(gunichar2);
        left -= sizeof(gunichar2);
    }
    bytes->avail_in = left;
    bytes->avail_out = room;
    decoder->may_end = left == 0;
}

static ssize_t read_decoded(void *cookie, char *buffer, size_t size)
{
    struct decoder *decoder = cookie;
    z_stream *bytes = &decoder->bytes;
    bytes->next_out = (uint8_t *)buffer;
    bytes->avail_out = size;
    while (!decoder->input->fault) {
        (decoder->utf16 ? recode : unpack)(decoder);
        if (bytes->avail_out < size)
            return size - bytes->avail_out;
        /* What is left of a member is used up first; of UTF-16, it is the start of a character. */
        if (!decoder->utf16 && bytes->avail_in > 0)
            continue;
        bytes->next_in = memmove(decoder->buffer, bytes->next_in, bytes->avail_in);
        size_t count = fread(decoder->buffer + bytes->avail_in, 1,
                             sizeof decoder->buffer - bytes->avail_in, decoder->below);
        bytes->avail_in += count;
        if (count == 0 && (ferror(decoder->below) || decoder->may_end))
            return ferror(decoder->below) ? -1 : 0;
        if (count == 0)
            decoder->input->fault =
                g_strdup(decoder->utf16 ? "the UTF-16 text is cut short inside a character"
                                        : "the gzip data is cut short");
    }
    return -1;
}

static int close_decoder(void *cookie)
{
    g_autofree struct decoder *decoder = cookie;
    if (decoder->utf16)
        g_iconv_close(decoder->utf16);
    else
        inflateEnd(&decoder->bytes);
    return fclose(decoder->below);
}

static bool peek(struct input *input, GError **error)
{
    gssize size = input_read(input, input->start, sizeof input->start, error);
    input->start_size = MAX(size, 0);
    /* glibc takes back any number of bytes. */
    for (size_t i = input->start_size; i-- > 0;)
        ungetc((uint8_t)input->start[i], input->text);
    return size >= 0;
}

/* `encoding` is NULL for gzip. */
static bool add_decoder(struct input *input, const char *encoding, GError **error)
{
    g_autofree struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->input = input;
    decoder->below = input->text;
    decoder->bytes.next_in = decoder->buffer;
    decoder->utf16 = encoding ? g_iconv_open("UTF-8", encoding) : NULL;
    bool ready = encoding ? (intptr_t)decoder->utf16 != -1
                          : inflateInit2(&decoder->bytes, GZIP_WINDOW_BITS) == Z_OK;
    cookie_io_functions_t functions = {.read = read_decoded, .close = close_decoder};
    FILE *text = ready ? fopencookie(g_steal_pointer(&decoder), "r", functions) : NULL;
    if (!text)
        return fail(error, "%s: this system cannot decode %s", input->name,
                    encoding ? encoding : "gzip");
    input->text = text;
    return peek(input, error);
}

/* By its byte order mark, or else by its ASCII, in which every other byte is zero. */
static const char *utf16_encoding(struct slice start)
{
    const char *at = start.text;
    if (slice_starts_with(start, "\xff\xfe") ||
        (start.length >= 4 && at[0] && !at[1] && at[2] && !at[3]))
        return "UTF-16LE";
    if (slice_starts_with(start, "\xfe\xff") ||
        (start.length >= 4 && !at[0] && at[1] && !at[2] && at[3]))
        return "UTF-16BE";
    return NULL;
}

static bool add_decoders(struct input *input, GError **error)
{
    if (!peek(input, error) ||
        (slice_starts_with(input_start(input), GZIP_MAGIC) && !add_decoder(input, NULL, error)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_signatures); i++) {
        struct slice start = foreign_signatures[i].start;
        if (slice_equal(start, (struct slice){input->start, MIN(input->start_size, start.length)}))
            return fail(error, "%s: %s", input->name, foreign_signatures[i].advice);
    }
    const char *encoding = utf16_encoding(input_start(input));
    if (encoding && !add_decoder(input, encoding, error))
        return false;
    return !slice_starts_with(input_start(input), "\uFEFF") ||
           (input_read(input, input->start, strlen("\uFEFF"), error) >= 0 && peek(input, error));
}

static struct input *input_new(const char *name, FILE *file, GError **error)
{
    if (!file) {
        error_set_errno(error, name);
        return NULL;
    }
    g_autoptr(Input) input = g_new(struct input, 1);
    *input = (struct input){.name = g_strdup(name), .file = file, .text = file};
    struct stat status;
    input->shows_progress =
        fstat(fileno(file), &status) == 0 && status.st_size >= PROGRESS_THRESHOLD;
    if (input->shows_progress)
        progress_start("Reading", status.st_size);
    return add_decoders(input, error) ? g_steal_pointer(&input) : NULL;
}

struct input *input_open(const char *path, GError **error)
{
    if (strcmp(path, "-") != 0)
        return input_new(path, fopen(path, "re"), error);
    return input_new("standard input", fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r"), error);
}

struct input *input_from_memory(const char *name, const void *data, size_t size, GError **error)
{
    return input_new(name, fmemopen((void *)data, size, "r"), error);
}

void input_close(struct input *input)
{
    if (input->shows_progress)
        progress_end();
    fclose(input->text);
    free_all(input->name, input->fault, input);
}

const char *input_name(const struct input *input)
{
    return input->name;
}

struct slice input_start(const struct input *input)
{
    return (struct slice){input->start, input->start_size};
}

gssize input_read(struct input *input, void *buffer, size_t size, GError **error)
{
    size_t count = fread(buffer, 1, size, input->text);
    if (ferror(input->text)) {
        error_set(error, ERROR_INPUT, "%s: %s", input->name,
                  input->fault ? input->fault : strerror(errno));
        return -1;
    }
    if (input->shows_progress)
        progress_update(ftello(input->file));
    return count;
}
