#include "analyzer/record/server/reply.h"

#include "common/text.h"

#define BOUNDARY "readscope-3d6b6a416f9b5"

enum {
    MOST_RANGES = 1000
};

#define add_header(reply, name, ...)                                                               \
    (g_ptr_array_add((reply)->headers, g_strdup(name)), strings_add((reply)->headers, __VA_ARGS__))

/* Links are followed, but not out of the folder. */
static struct regular_file open_within(const char *folder, const char *path)
{
    g_autofree char *inside = g_build_filename(folder, "/", NULL);
    g_autofree char *asked = g_build_filename(folder, path, NULL);
    g_auto(GStrv) steps = g_strsplit(path, "/", 0);
    g_autofree char *real =
        g_strv_contains((const char *const *)steps, "..") ? NULL : realpath(asked, NULL);
    struct regular_file file = {.descriptor = -1};
    if (real && g_str_has_prefix(real, inside))
        file = regular_file_open(real, NULL);
    file.path = NULL;
    return file;
}

/* Adds those that are in the file. False for a header that is malformed, and so to be ignored. */
static bool parse_ranges(const char *header, uint64_t size, GArray *parts)
{
    if (g_ascii_strncasecmp(header, "bytes=", strlen("bytes=")) != 0)
        return false;
    g_auto(GStrv) ranges = g_strsplit(header + strlen("bytes="), ",", MOST_RANGES);
    for (char **range = ranges; *range; range++) {
        uint64_t first = 0, last = 0;
        const char *text = g_strstrip(*range), *dash = text_parse_number(text, &first) ?: text;
        const char *end = *dash == '-' ? text_parse_number(dash + 1, &last) : NULL;
        bool is_open = dash > text && strcmp(dash, "-") == 0, is_suffix = dash == text;
        if (!is_open && (!end || *end || last < first))
            return false;
        first = is_suffix ? size - MIN(last, size) : first;
        last = is_suffix || is_open ? size : last;
        if (first < size)
            array_add(parts, (struct reply_part){.offset = first,
                                                 .length = MIN(last, size - 1) - first + 1});
    }
    return *ranges;
}

static char *content_range(const struct reply *reply, const struct reply_part *part)
{
    return g_strdup_printf("bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, part->offset,
                           part->offset + part->length - 1, reply->file.size);
}

static void describe_ranges(struct reply *reply)
{
    reply->status = reply->parts->len ? 206 : 416;
    if (reply->parts->len == 0)
        add_header(reply, "Content-Range", "bytes */%" PRIu64, reply->file.size);
    FOR_EACH(struct reply_part, part, reply->parts) {
        g_autofree char *range = content_range(reply, part);
        if (reply->parts->len == 1)
            add_header(reply, "Content-Range", "%s", range);
        else
            part->text = g_strconcat("\r\n--" BOUNDARY "\r\nContent-Type: application/octet-stream"
                                     "\r\nContent-Range: ",
                                     range, "\r\n\r\n", NULL);
    }
    if (reply->parts->len > 1)
        array_add(reply->parts, (struct reply_part){.text = g_strdup("\r\n--" BOUNDARY "--\r\n")});
}

static void describe_file(struct reply *reply, const char *ranges)
{
    const struct regular_file *file = &reply->file;
    if (ranges && parse_ranges(ranges, file->size, reply->parts)) {
        describe_ranges(reply);
    } else {
        reply->status = 200;
        g_array_set_size(reply->parts, 0);
        array_add(reply->parts, (struct reply_part){.length = file->size});
    }
    add_header(reply, "Content-Type", "%s",
               reply->parts->len > 1 ? "multipart/byteranges; boundary=" BOUNDARY
                                     : "application/octet-stream");
    add_header(reply, "Accept-Ranges", "bytes");
    add_header(reply, "ETag", "\"%" PRIx64 "-%" PRIx64 "\"", file->modified_ns, file->size);
}

struct reply *reply_new(const char *folder, const char *method, const char *path,
                        const char *ranges)
{
    struct reply *reply = on_heap((struct reply){.status = 404,
                                                 .file.descriptor = -1,
                                                 .headers = pointers_freed_by(g_free),
                                                 .parts = array_of(struct reply_part)});
    bool is_get = strcmp(method, "GET") == 0;
    if (is_get || strcmp(method, "HEAD") == 0) {
        reply->file = open_within(folder, path);
    } else {
        reply->status = 405;
        add_header(reply, "Allow", "GET, HEAD");
    }
    if (regular_file_is_open(&reply->file))
        describe_file(reply, is_get ? ranges : NULL);
    FOR_EACH(struct reply_part, part, reply->parts) {
        part->position = reply->body_size;
        reply->body_size += strlen(part->text ?: "") + part->length;
    }
    return reply;
}

void reply_free(struct reply *reply)
{
    regular_file_close(&reply->file);
    FOR_EACH(struct reply_part, part, reply->parts)
        g_free(part->text);
    free_all(reply->headers, reply->parts, reply);
}

size_t reply_read(const struct reply *reply, uint64_t position, char *buffer, size_t size)
{
    const struct reply_part *part = last_starting_by(reply->parts, position);
    uint64_t done = position - part->position, text_length = strlen(part->text ?: "");
    if (part->text && done < text_length) {
        size = MIN(size, text_length - done);
        memcpy(buffer, part->text + done, size);
        return size;
    }
    done -= text_length;
    return regular_file_read(&reply->file, buffer, MIN(size, part->length - done),
                             part->offset + done);
}
