/* Files as the recorder meets them: its own, and the program's. */
#pragma once

#include "arch/libc.h"
#include "common/trace/format.h"

/* As openat from the working folder, with O_CLOEXEC; -EPERM where that is barred. */
long raw_open(const char *path, int flags);

/* Reads of our own. The counter, if set, keeps them from being taken for the program's. */
long raw_read(int fd, void *buffer, size_t size);
long raw_read_file(const char *path, void *buffer, size_t size);
extern void (*raw_read_counter)(size_t bytes);

/* Regular files and block devices: the ones whose reads are recorded. */
static inline bool file_is_traced(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISBLK(status->st_mode);
}

static inline uint64_t file_modified_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}

/* Puts the working folder before a relative path, and drops a final slash. False if too long. */
bool path_make_absolute(const char *path, char absolute[PATH_MAX]);

/* Libraries, modules, locales, /proc, /sys, /etc and traces: kept out of reports. */
bool path_is_runtime(const char *path);

/* Quicker, and for folders too: what lies among the system's or an interpreter's own files. */
bool path_is_installed(const char *path);
bool path_is_trace_part(const char *path);

/* The runtime files that this recording was asked to treat as data: globs, one to a line. */
extern char watched_globs[PATH_MAX];

/* Any other runtime file. Buffers that hold its bytes are not watched. */
bool path_is_left_alone(const char *path);
enum trace_unwatched path_why_left_alone(const char *path);
bool mapping_is_left_alone(const char *path, int protection, int flags, enum trace_unwatched *why);

/* The libraries that make up libc. An access is charged to the first frame outside them. */
bool path_is_libc(const char *path);

/* Fills `path` for a descriptor of process `pid`, or of this thread if that is 0. */
void file_resolve_path(int pid, int fd, const struct stat *status, char path[PATH_MAX]);

/* The same with the status, for this thread. The second finds a file as openat does. */
bool file_describe(int fd, struct stat *status, char path[PATH_MAX]);
bool file_describe_named(int folder, const char *name, struct stat *status, char path[PATH_MAX]);

/* One line of /proc/PID/maps. */
struct kernel_mapping {
    uintptr_t start, end;
    uint64_t offset, inode;
    int protection;
    bool is_shared, has_file, is_main_stack;
    char *path; /* within the line; or a name such as [vdso], or empty */
};
struct kernel_mapping mapping_parse(char *line);

/* The MPI or Slurm rank that an environment gives, or -1. */
int32_t environment_rank(char *const *environment);

/* For helper processes, which must not keep the user's pipes and terminals open. */
void descriptors_close_all_but(int kept);
