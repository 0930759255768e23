/* From an address to source lines and inlined functions, through libdw. */
#pragma once

#include "analyzer/symbols/elf_file.h"

/* Any field may be missing. The strings are interned, and last as long as the process. */
struct source_frame {
    const char *function;
    const char *file;
    unsigned line;
};

struct debug_info;

/* NULL if the file has none. The file must outlive it. */
struct debug_info *debug_info_open(const struct elf_file *file);
void debug_info_free(struct debug_info *info);

/* Appends a struct source_frame for each function at `address`, the innermost inlined one first. */
void debug_info_frames(struct debug_info *info, uint64_t address, GArray *frames);
