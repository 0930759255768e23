/* Which call into a format's library each of a trace's stacks was in, and their other names. */
#pragma once

#include "analyzer/input/input.h"
#include "analyzer/symbols/elf_file.h"
#include "analyzer/trace/selection.h"

/* Opens a trace, with phases from those calls where it has no markers. */
struct trace *formats_open_trace(const char *path, GError **error);

/* Saves in a trace what names its calls, so that they outlast the library. */
bool call_tables_store(const char *trace_path, GError **error);

/* For one thread at a time. */
struct stack_namer *stack_namer_new(const struct trace *trace);

/* Each gives a new string; all but the last give NULL if the stack has no such name. */
char *stack_namer_api(struct stack_namer *namer, uint32_t stack);
char *stack_namer_site(struct stack_namer *namer, uint32_t stack);
char *stack_namer_caller(struct stack_namer *namer, uint32_t stack);
char *stack_namer_json(struct stack_namer *namer, uint32_t stack);

void stack_namer_free(struct stack_namer *namer);

/* Adds its warnings to the selection, and frees it. */
void stack_namer_finish(struct stack_namer *namer, struct trace_selection *selection);

/* Where a module has the public functions of formats' libraries. */

/* A symbol table with interned names. Empty unless such a library is within. */
GArray *call_table_of_file(const struct elf_file *file);

/* The same as the text of a .symbols file, and back. */
GString *call_table_write(const GArray *api);
GArray *call_table_read(struct input *input, GError **error);
