/* The inventory of a program or library. */
#pragma once

#include "analyzer/output/document.h"

/* For a script it describes the interpreter. People see `top` rows of each table; 0 is all. */
bool inventory_of_program(const char *path, size_t top, struct document *document, GError **error);
