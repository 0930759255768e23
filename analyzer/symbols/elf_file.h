/* An ELF file opened through libelf, and the separate file that holds its debug information. */
#pragma once

#include "analyzer/base/base.h"

#include <gelf.h>

typedef struct elf_file {
    char *path;
    Elf *elf;
    GElf_Ehdr header;
    uint64_t size, modified_ns;
    char *build_id; /* in hexadecimal, or NULL */
} ElfFile;

struct elf_file *elf_file_open(const char *path, GError **error);
void elf_file_free(struct elf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

char *build_id_text(const uint8_t *bytes, size_t size);

/* Steps through the sections, from NULL to NULL. */
Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
bool elf_file_segment(const struct elf_file *file, uint32_t type, GElf_Phdr *segment);

/* Whether its headers describe more than it holds. */
bool elf_file_is_cut(const struct elf_file *file);

/* The bytes from `address` to the end of their segment, or NULL. */
const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, size_t *size);

/* These search this machine only: READSCOPE_DEBUG_DIRS, then /usr/lib/debug. */
struct elf_file *debug_file_by_build_id(const char *build_id);
struct elf_file *debug_file_of(const struct elf_file *file);

/* Named ranges of addresses, sorted, with one name for each start. */
struct symbol {
    uint64_t start, size;
    const char *name; /* as in the file, so perhaps mangled */
};

/* Adds the file's symbols of one type, such as STT_FUNC, to an array of struct symbol. */
void symbol_table_add_file(GArray *table, const struct elf_file *file, int type);

/* Sorts the table, and keeps the most public of each set of aliases. */
void symbol_table_seal(GArray *table);

/* Never the nearest symbol instead: in a stripped library that would be another function. */
const struct symbol *symbol_table_at(const GArray *table, uint64_t address);

bool symbol_table_defines(const GArray *table, const char *name);

/* `prefixes` ends with NULL. */
bool has_any_prefix(const char *symbol, const char *const *prefixes);

/* A C++ or Rust name as it was written, or NULL if `symbol` is not mangled. Free it with g_free. */
char *demangle(const char *symbol);

/* The one copy of `name`, which lasts as long as the process. NULL gives NULL. */
const char *intern_name(const char *name);

/* Demangled and interned. */
const char *symbol_display_name(const char *symbol);
