/* What an ELF file says about how it will be loaded. */
#pragma once

#include <stdbool.h>

/* All zeros for a file that is not ELF. The caller frees the strings. */
struct elf_traits {
    bool is_static;
    bool is_32_bit;
    bool is_go;
    char *loader;
    char *sanitizer_runtime;
};

struct elf_traits elf_traits_read(int fd);
