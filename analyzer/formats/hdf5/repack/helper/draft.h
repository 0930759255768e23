/* The only files that the helper writes: the draft of OUT, and a scratch file. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/outcome.h"

/* From now on libhdf5 can write to no others, and never waits on a pipe that a file names. */
void confine_libhdf5(void);

/* The driver whose calls are confined. */
hid_t plain_file_access(void);

struct draft {
    const char *path;  /* that it will have */
    const char *alias; /* what libhdf5 calls it */
    int descriptor;
};

/* Beside `path`. It has no name unless the file system demands one; then it is `name`. */
const struct draft *draft_create(const char *path, const char *name, mode_t mode);

/* Takes libhdf5's identifier of it, and returns its size. */
uint64_t draft_close(hid_t file);

void draft_write(const void *bytes, size_t size, uint64_t offset);

/* How far libhdf5 has written below the limit of the last call. Then it watches this one. */
uint64_t draft_watch(uint64_t limit);

/* Stores the draft and gives it its path, unless something has taken that. */
void draft_commit(bool syncs);

/* Safe in a signal handler. */
void draft_discard(void);

/* An HDF5 file that vanishes with the process: beside the draft, or else in TMPDIR. */
hid_t scratch_file(void);

/* Zeros that leave a hole in the file when libhdf5 writes them. */
const void *holes(size_t size);
