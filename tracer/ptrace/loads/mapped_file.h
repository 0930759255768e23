/* The file behind a guard: what its `source` points at. Counted references. */
#pragma once

#include "tracer/ptrace/process/open_files.h"

struct mapped_file {
    struct opening *opening;
    uint64_t size;
    int handle; /* an O_PATH descriptor, which takes no part in the program's locks; or -1 */
    /* The program's own mapping shows the same bytes as the second, so its pages may be opened. */
    bool mirrors;
};

/* `route` is a path that leads to the file now, such as a link in /proc. */
struct mapped_file *mapped_file_new(struct opening *opening, const char *route, bool mirrors);

/* For a forked child, which has a trace file of its own and so needs its own opening. */
struct mapped_file *mapped_file_copy(const struct mapped_file *file);
struct mapped_file *mapped_file_keep(struct mapped_file *file);
void mapped_file_release(struct mapped_file *file);

/* Where the file's bytes stop, in an access up to `end` that has just succeeded. */
uint64_t mapped_file_clip(struct mapped_file *file, uint64_t end);
