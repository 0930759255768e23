/* What libhdf5's public functions mean, and where a module has them. */
#pragma once

#include "analyzer/input/input.h"
#include "analyzer/symbols/symbol_table.h"

/* H5Dread and H5open, but not H5D__read or H5FD_read. */
bool hdf5_is_public(const char *symbol);

/* Whether the library also calls it on its own behalf, through drivers, connectors and filters. */
bool hdf5_is_plumbing(const char *call);

/* "open", "list" or "read". */
const char *hdf5_phase_of(const char *call);

/* A symbol table of the public functions, with interned names. Empty unless libhdf5 is within. */
GArray *hdf5_api_of_file(const struct elf_file *file);

/* The same as the text of a .symbols file, and back. */
GString *hdf5_api_write(const GArray *api);
GArray *hdf5_api_read(struct input *input, GError **error);
