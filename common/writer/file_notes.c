/* What both engines note about a file. */
#include "common/seccomp.h"
#include "common/writer/writer.h"

#include <sys/statfs.h>

enum {
    RECENT_NOTES = 31
};

/* Their reads go over a network, or through a server or a cache of their own. */
static const uint32_t UNCOUNTED_FILE_SYSTEMS[] = {
    0x6969,     /* NFS */
    0x517b,     /* SMB */
    0xfe534d42, /* SMB2 */
    0xff534d42, /* CIFS */
    0x65735546, /* FUSE and virtiofs */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x00c36400, /* Ceph */
    0x19830326, /* BeeGFS */
    0x01021997, /* 9P */
    0x5346414f, /* AFS */
    0x6b414653, /* kAFS */
    0xaad7aaea, /* PanFS */
    0x20030528, /* OrangeFS */
    0x18031977, /* WekaFS */
    0x2fc12fc1, /* ZFS */
};

static void note_file_system(struct trace_stream *stream, uint64_t device, const char *path)
{
    static uint64_t seen[RECENT_NOTES];
    struct statfs system = {0};
    if (barred_uses & USE_DISK_COUNTS ||
        __atomic_exchange_n(&seen[device % RECENT_NOTES], device, __ATOMIC_RELAXED) == device)
        return;
    raw_syscall(SYS_statfs, path, &system);
    struct trace_uncounted_note note = {device};
    FOR_EACH_IN(type, UNCOUNTED_FILE_SYSTEMS, COUNT_OF(UNCOUNTED_FILE_SYSTEMS))
        if (*type == (uint32_t)system.f_type)
            trace_write_note(stream, TRACE_TAG_UNCOUNTED, &note, sizeof note, NULL, 0);
}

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
    note_file_system(stream, status->st_dev, path);
    return note.id;
}

uint32_t url_define(struct trace_stream *stream, const char *url, uint64_t size)
{
    struct trace_file_note note = {
        .id = trace_writer_new_id(stream->writer), .mode = S_IFSOCK, .size = size};
    trace_write_text_note(stream, TRACE_TAG_FILE, note, url);
    return note.id;
}

uint8_t trace_call_of_method(const char *method)
{
    static const char *const METHODS[] = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"};
    uint8_t call = TRACE_CALL_GET;
    while (call < TRACE_CALL_OTHER_METHOD && strcmp(METHODS[call - TRACE_CALL_GET], method) != 0)
        call++;
    return call;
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
