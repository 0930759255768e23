/* Opens a file that a trace or another file names, and that may since have become anything. */
#pragma once

#include "analyzer/base/base.h"

/* Stands in for the descriptor of a URL; see remote/remote.h. */
struct file_source {
    size_t (*read)(struct file_source *source, void *buffer, size_t size, uint64_t offset);
    void (*close)(struct file_source *source);
};

typedef struct regular_file {
    const char *path; /* the caller's string */
    int descriptor;   /* negative if it could not be opened, or is a URL */
    uint64_t size, modified_ns;
    const char *refused_as; /* "a directory" and the like; otherwise NULL */
    struct file_source *source;
    uint64_t most_reads; /* that mapping it is worth; 0 for any number */
} RegularFile;

static inline bool regular_file_is_open(const struct regular_file *file)
{
    return file->descriptor >= 0 || file->source;
}

/*
 * Never waits, and never acts on a device. It refuses all but a regular file, and those of /proc,
 * /sys and their kin, whose sizes mean nothing and whose reads may block, consume or never end.
 * After any other failure errno has the cause.
 */
struct regular_file regular_file_open(const char *path, GError **error);

/* The same, but a block device will do. For a path that the user gave. */
struct regular_file regular_file_open_or_disk(const char *path, GError **error);

void regular_file_close(struct regular_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RegularFile, regular_file_close)

/* As read_at, for a path or a URL. */
size_t regular_file_read(const struct regular_file *file, void *buffer, size_t size,
                         uint64_t offset);

/* Whether it has this text, of 32 bytes at most, at this offset. */
bool regular_file_holds(const struct regular_file *file, uint64_t offset, const char *text);

/* Reads all that it can. Where that is less than `size`, errno says why: ENODATA at the end. */
size_t read_at(int fd, void *buffer, size_t size, uint64_t offset);
