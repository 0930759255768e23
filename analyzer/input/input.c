#include "analyzer/input/layer.h"

#include "analyzer/base/error.h"
#include "analyzer/base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PROGRESS_THRESHOLD = 1 << 20
};

struct file_layer {
    struct input input;
    int descriptor;
    bool shows_progress;
    uint64_t position;
};

struct memory_layer {
    struct input input;
    const uint8_t *data;
    size_t left;
};

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1

static const struct {
    const char *bytes;
    size_t size;
    const char *advice;
} foreign_signatures[] = {
    {SIGNATURE("\x28\xb5\x2f\xfd"), "is compressed with zstd; unpack it, or use gzip"},
    {SIGNATURE("\xfd\x37zXZ\0"), "is compressed with xz; unpack it, or use gzip"},
    {SIGNATURE("BZh91AY&"), "is compressed with bzip2; unpack it, or use gzip"},
    {SIGNATURE("PK\x03\x04"), "is a zip archive or a spreadsheet; unpack it, or save it as text"},
    {SIGNATURE("\xff\xfe\0\0"), "is UTF-32; save it as UTF-8"},
    {SIGNATURE("\0\0\xfe\xff"), "is UTF-32; save it as UTF-8"},
};

static gssize read_file(struct input *input, void *buffer, size_t size, GError **error)
{
    struct file_layer *file = (struct file_layer *)input;
    gssize count;
    do
        count = read(file->descriptor, buffer, size);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        error_set_errno(error, input->name);
    else if (file->shows_progress)
        progress_update(file->position += count);
    return count;
}

static void close_file(struct input *input)
{
    struct file_layer *file = (struct file_layer *)input;
    if (file->shows_progress)
        progress_end();
    close(file->descriptor);
}

static gssize read_memory(struct input *input, void *buffer, size_t size,
                          G_GNUC_UNUSED GError **error)
{
    struct memory_layer *memory = (struct memory_layer *)input;
    size = MIN(size, memory->left);
    if (size == 0)
        return 0;
    memcpy(buffer, memory->data, size);
    memory->data += size;
    memory->left -= size;
    return size;
}

static bool peek(struct input *input, GError **error)
{
    while (input->peeked_end < INPUT_PEEK_SIZE) {
        gssize count = input->read(input, input->peeked + input->peeked_end,
                                   INPUT_PEEK_SIZE - input->peeked_end, error);
        if (count <= 0)
            return count == 0;
        input->peeked_end += count;
    }
    return true;
}

const char *input_first_bytes(const struct input *input, size_t *size)
{
    *size = input->peeked_end - input->peeked_start;
    return (const char *)input->peeked + input->peeked_start;
}

bool input_starts_with(const struct input *input, const char *bytes, size_t size)
{
    return input->peeked_end - input->peeked_start >= size &&
           memcmp(input->peeked + input->peeked_start, bytes, size) == 0;
}

static bool skip_mark(struct input *input, const char *bytes, size_t size)
{
    if (!input_starts_with(input, bytes, size))
        return false;
    input->peeked_start = size;
    return true;
}

/* UTF-16 without a mark shows by its ASCII, in which every other byte is zero. */
static bool has_zeros_at(const struct input *input, size_t parity)
{
    const size_t enough = 4;
    for (size_t i = 0; i < enough; i++)
        if ((input->peeked[i] == 0) != (i % 2 == parity))
            return false;
    return input->peeked_end >= enough;
}

/* Replaces *top with the layers that its first bytes call for. */
static bool add_layers(struct input **top, GError **error)
{
    if (!peek(*top, error))
        return false;
    if (input_starts_with(*top, SIGNATURE("\x1f\x8b"))) {
        *top = gzip_layer_new(*top);
        if (!peek(*top, error))
            return false;
        if (input_starts_with(*top, SIGNATURE("\x1f\x8b")))
            return fail(error, "%s: is gzipped twice; unpack it once", input_name(*top));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_signatures); i++)
        if (input_starts_with(*top, foreign_signatures[i].bytes, foreign_signatures[i].size))
            return fail(error, "%s: %s", input_name(*top), foreign_signatures[i].advice);

    if (skip_mark(*top, SIGNATURE("\xff\xfe")) || has_zeros_at(*top, 1))
        *top = utf16_layer_new(*top, false);
    else if (skip_mark(*top, SIGNATURE("\xfe\xff")) || has_zeros_at(*top, 0))
        *top = utf16_layer_new(*top, true);
    else
        skip_mark(*top, SIGNATURE("\xef\xbb\xbf"));
    return true;
}

static struct input *finish_opening(struct input *input, const char *name, GError **error)
{
    input->name = g_strdup(name);
    if (!add_layers(&input, error))
        g_clear_pointer(&input, input_close);
    return input;
}

struct input *input_open(const char *path, GError **error)
{
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    int descriptor =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set_errno(error, name);
        return NULL;
    }
    struct file_layer *file = g_new0(struct file_layer, 1);
    file->input.read = read_file;
    file->input.release = close_file;
    file->descriptor = descriptor;
    struct stat status;
    file->shows_progress = fstat(descriptor, &status) == 0 && status.st_size >= PROGRESS_THRESHOLD;
    if (file->shows_progress)
        progress_start("Reading", status.st_size);
    return finish_opening(&file->input, name, error);
}

struct input *input_from_memory(const char *name, const void *data, size_t size, GError **error)
{
    struct memory_layer *memory = g_new0(struct memory_layer, 1);
    memory->input.read = read_memory;
    memory->data = data;
    memory->left = size;
    return finish_opening(&memory->input, name, error);
}

void input_close(struct input *input)
{
    while (input) {
        struct input *below = input->below;
        if (input->release)
            input->release(input);
        g_free(input->name);
        g_free(input);
        input = below;
    }
}

const char *input_name(const struct input *input)
{
    while (input->below)
        input = input->below;
    return input->name;
}

gssize input_read(struct input *input, void *buffer, size_t size, GError **error)
{
    if (input->peeked_start == input->peeked_end)
        return input->read(input, buffer, size, error);
    size = MIN(size, input->peeked_end - input->peeked_start);
    memcpy(buffer, input->peeked + input->peeked_start, size);
    input->peeked_start += size;
    return size;
}
