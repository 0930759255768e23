/* What a walk needs to know of a loaded program or library. */
#pragma once

#include "common/elf/elf.h"
#include "common/files.h"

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
    bool holds_io_library;
    const char *unsearched_path; /* of a file whose own symbol table may show one within */
};

/* `bias` is the module's in the program. The result points at `path`. */
struct code_module code_module_of(const char *path, const struct elf_image *image, uintptr_t bias);

struct trace_module_note code_module_note(const struct code_module *module,
                                          const struct stat *status, uint64_t time_ns);

/* Tries the file's own symbols, and its sections as if they were such, until one passes. */
typedef bool symbol_test(void *context, const char *name, const Elf64_Sym *symbol);
bool file_has_symbol(const char *path, symbol_test *test, void *context);

/* Whether the file's symbols, exported or not, show that a format's library is linked into it. */
bool file_defines_io_library(const char *path);

/* How to get from a frame to its caller's, distilled from the call-frame information. */

enum frame_base {
    FRAME_FROM_STACK_POINTER,
    FRAME_FROM_FRAME_POINTER,
    FRAME_GUESSED,   /* no information: the frame pointer is followed, if it looks like one */
    FRAME_ODD,       /* described by a DWARF expression or another register: work for libunwind */
    FRAME_SIGNAL,    /* odd too, and its caller was interrupted rather than calling */
    FRAME_OUTERMOST, /* has no caller */
};

/* The caller's stack pointer is the base register plus `size`. The places count from there. */
struct frame_rule {
    int32_t size;
    int32_t saved_frame_pointer; /* 0 where the register is still the caller's */
    int32_t return_word;         /* 0 where the return address is still in a register */
    uint8_t base;
};

struct frame_rule frame_rule_at(const struct code_module *module, uintptr_t instruction);
