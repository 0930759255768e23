/* What both engines note about a file. */
#include "common/writer/writer.h"

#include <string.h>

uint32_t file_define(struct trace_stream *stream, const struct stat *status, const char *path)
{
    struct trace_file_note note = {
        .id = trace_writer_new_id(stream->writer),
        .mode = status->st_mode,
        .size = status->st_size,
        .modified_ns = file_modified_ns(status),
        .device = status->st_dev,
        .inode = status->st_ino,
    };
    trace_write_note(stream, TRACE_TAG_FILE, &note, sizeof note, path, strlen(path));
    return note.id;
}
