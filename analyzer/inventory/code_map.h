/* Where an ELF file's code, functions and imports lie, even once it is stripped. */
#pragma once

#include "analyzer/symbols/binary.h"

/* Sorted uint64_t addresses, some perhaps twice. */
GArray *function_starts_of(const struct binary *binary);

struct code_piece {
    uint64_t start, size;
    const uint8_t *bytes;
    bool is_stubs; /* a PLT */
};

/* All its code as struct code_piece, cut at every known start of a function; stubs come first. */
GArray *code_pieces_of(const struct binary *binary);

/* A word that the loader fills with the address of a symbol. */
struct symbol_slot {
    uint64_t address;
    const char *symbol;
    bool is_data; /* in one of the program's own tables, not the GOT */
};

GArray *symbol_slots_of(const struct elf_file *file);
