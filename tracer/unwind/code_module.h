/* What a walk needs to know of a loaded program or library. */
#pragma once

#include "common/elf/image.h"
#include "common/files.h"
#include "common/trace/format.h"

enum module_role {
    MODULE_PLAIN,
    MODULE_LIBC,   /* or a static program, where libc's frames cannot be told from the others */
    MODULE_TRACER, /* the shim, whose frames are left out */
};

struct code_module {
    struct elf_image image; /* as mapped here, which need not be in the program */
    uintptr_t shift;        /* added to an address in the program, it gives the same bytes here */
    struct address_range span;
    struct address_range frame_data; /* the segment with the unwind tables; empty without them */
    uint8_t role;
    bool holds_hdf5;
    const char *unsearched_path; /* of a file whose own symbol table may show libhdf5 within */
};

/* `bias` is the module's in the program. The result points at `path`. */
struct code_module code_module_of(const char *path, const struct elf_image *image, uintptr_t bias);

struct trace_module_note code_module_note(const struct code_module *module,
                                          const struct stat *status, uint64_t time_ns);

/* Whether the file's symbols, exported or not, show that libhdf5 is linked into it. */
bool file_defines_hdf5(const char *path);
