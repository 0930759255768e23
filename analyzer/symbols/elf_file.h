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
