/* A program or library with whatever names it. Addresses are the ELF file's own. */
#pragma once

#include "analyzer/symbols/elf_file.h"

/* From an address to source lines and inlined functions, through libdw. */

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

typedef struct binary {
    struct elf_file *file;
    struct elf_file *debug_file; /* or NULL */
    GArray *functions;           /* a symbol table */
    struct debug_info *debug_info;
    bool debug_info_sought; /* it is read only once a line is asked for */
} Binary;

/* Takes over `file`. */
struct binary *binary_new(struct elf_file *file);
void binary_free(struct binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

/* At least one struct source_frame, the innermost inlined function first. Free the array. */
GArray *binary_frames(struct binary *binary, uint64_t address);

/* The first of these frames that is not a wrapper from libc's headers, as _FORTIFY_SOURCE adds. */
guint source_frames_first_own(const GArray *frames);

/* In a static program, only its name tells a function of libc from one of the program's own. */
enum linked_runtime {
    RUNTIME_NONE,
    RUNTIME_LIBC,
    RUNTIME_GO, /* its runtime and system packages stand where libc would */
};

enum linked_runtime linked_runtime_of(const struct binary *binary);
bool runtime_has_function(enum linked_runtime runtime, const char *symbol);
