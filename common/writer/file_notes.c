/* What both engines note about a file. */
#include "common/writer/writer.h"

enum {
    RECENT_NOTES = 31
};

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
    trace_write_text_note(stream, TRACE_TAG_FILE, note, path);
    return note.id;
}

void file_note_unwatched(struct trace_stream *stream, const char *path, enum trace_unwatched why)
{
    static uint64_t noted[RECENT_NOTES];
    uint64_t hash = text_hash(why + 1, path), *slot = &noted[hash % RECENT_NOTES];
    struct trace_unwatched_note note = {why};
    if (__atomic_load_n(slot, __ATOMIC_RELAXED) != hash &&
        trace_write_text_note(stream, TRACE_TAG_UNWATCHED, note, path))
        __atomic_store_n(slot, hash, __ATOMIC_RELAXED);
}

bool mapping_is_watched(struct trace_stream *stream, const char *path, int protection, int flags)
{
    enum trace_unwatched why;
    if (!mapping_is_left_alone(path, protection, flags, &why))
        return true;
    file_note_unwatched(stream, path, why);
    return false;
}
