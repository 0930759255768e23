/* What both engines record of opens, stats, listings and prefetches. */
#pragma once

#include "common/syscalls.h"
#include "common/writer/writer.h"

enum {
    RECENT_NAMES = 256
};

/* For one thread at a time, and one trace file or its forks. Starts zeroed. */
struct lookup_names {
    struct {
        uint64_t hash;
        uint32_t id;
    } recent[RECENT_NAMES];
    uint64_t folder_hash, folder_ns; /* of the folder that was resolved last */
    char folder[PATH_MAX];
    char texts[2 * PATH_MAX]; /* a name note in the making */
    char given[PATH_MAX], spare[2][PATH_MAX];
};

/* A call that has returned. */
struct lookup {
    int pid; /* or 0 for this thread */
    const struct syscall_info *info;
    const long *arguments;
    long result;
    uint64_t time_ns;
    bool by_loader;
    bool (*copy_in)(void *to, uintptr_t from, size_t size);
    bool (*copy_string_in)(char *to, uintptr_t from, size_t capacity);
};

/*
 * Fills in the act's kind, status and file, and whether that belongs to an installation. False for
 * a call that names no file: a marker, an fstat, or the opening of a folder in order to list it.
 */
bool lookup_describe(struct lookup_names *names, struct trace_stream *stream,
                     const struct lookup *lookup, struct trace_act *act, bool *is_installed);

/* Whether a call on a descriptor, or on memory, asks the kernel to read ahead. Gives the range. */
bool prefetch_of_file(long number, const long arguments[6], int *fd, struct trace_act *act);
bool prefetch_of_memory(long number, const long arguments[6]);

/* Ends its range where the file does. */
void prefetch_clip(struct trace_act *act, const struct stat *status);
