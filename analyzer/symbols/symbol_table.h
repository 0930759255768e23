/* Named ranges of addresses, sorted, with one name for each start. */
#pragma once

#include "analyzer/symbols/elf_file.h"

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
