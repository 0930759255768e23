/* A program or library laid out in the tracer as the loader would, to read its unwind tables. */
#pragma once

#include "common/elf/elf.h"

struct module_copy {
    struct elf_image image;
    struct stat status;
    bool is_static_program;

    char *identity;
    Elf64_Phdr *segments;
    void *mapping;
    size_t mapping_size;
};

/* NULL unless `path` is a well-formed ELF file. All who open one file share one GRcBox. */
struct module_copy *module_copy_open(const char *path);
void module_copy_release(struct module_copy *copy);
