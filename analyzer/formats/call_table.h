/* Where a module has the public functions of formats' libraries. */
#pragma once

#include "analyzer/input/input.h"
#include "analyzer/symbols/symbol_table.h"

/* A symbol table with interned names. Empty unless such a library is within. */
GArray *call_table_of_file(const struct elf_file *file);

/* The same as the text of a .symbols file, and back. */
GString *call_table_write(const GArray *api);
GArray *call_table_read(struct input *input, GError **error);
