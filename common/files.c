#include "common/files.h"

#include "common/text.h"

#include <fcntl.h>
#include <string.h>

bool path_make_absolute(const char *path, char absolute[PATH_MAX])
{
    struct text text = text_in(absolute, PATH_MAX);
    if (path[0] != '/') {
        if (raw_syscall(SYS_getcwd, absolute, PATH_MAX) < 0)
            return false;
        text.length = strlen(absolute);
        text_add(&text, "/");
    }
    text_add(&text, path);
    while (text.length > 1 && absolute[text.length - 1] == '/')
        absolute[--text.length] = '\0';
    return !text.overflowed;
}

void file_resolve_path(int pid, int fd, const struct stat *status, char path[PATH_MAX])
{
    static const char DELETED[] = " (deleted)";
    char link_buffer[64];
    struct text link = text_in(link_buffer, sizeof link_buffer);
    text_add(&link, pid ? "/proc/" : "/proc/thread-self");
    if (pid)
        text_add_number(&link, pid);
    text_add(&link, "/fd/");
    text_add_number(&link, fd);

    long length = raw_syscall(SYS_readlinkat, AT_FDCWD, link.bytes, path, PATH_MAX - 1);
    if (length <= 0) {
        struct text unnamed = text_in(path, PATH_MAX);
        text_add(&unnamed, "/(no path)/inode ");
        text_add_number(&unnamed, status->st_ino);
        return;
    }
    path[length] = '\0';

    /* The kernel marks an unlinked file this way, but a file may also be named so. */
    struct stat named = {0};
    if (text_ends_with(path, DELETED) &&
        (raw_syscall(SYS_newfstatat, AT_FDCWD, path, &named, 0) != 0 ||
         named.st_ino != status->st_ino))
        path[length - strlen(DELETED)] = '\0';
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
    trace_write_note(stream, TRACE_TAG_FILE, &note, sizeof note, path, strlen(path));
    return note.id;
}

int32_t environment_rank(char *const *environment)
{
    static const char *const NAMES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE",
                                        "FLUX_TASK_RANK",       "PMI_ID",      "MP_CHILD",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        const char *value = environment_get(environment, NAMES[i]);
        uint64_t rank;
        if (value && text_parse_number(value, &rank) && rank <= INT32_MAX)
            return rank;
    }
    return -1;
}
