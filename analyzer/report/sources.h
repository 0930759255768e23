/* What a report learns from outside the trace: files' layouts, and names for stacks. */
#pragma once

#include "analyzer/report/report.h"

/* Opens a trace, with phases from HDF5 calls where it has no markers. */
struct trace *report_load_trace(const char *path, GError **error);

/*
 * What the file's bytes were when it was recorded, or NULL for a format that is not known here.
 * Sets *warning, with or without a result, if the file changed, vanished or is damaged.
 */
struct layout *report_find_layout(const struct trace *trace, const struct trace_file *file,
                                  char **warning);

/* Names stacks for KEY_SITE and KEY_API. Each stack is asked for once. */
struct stack_namer;
struct stack_namer *stack_namer_new(const struct trace *trace);

/* A new string; or NULL if the stack has no such name. */
char *stack_namer_name(struct stack_namer *namer, enum report_key key, uint32_t stack);

/* The whole stack as a JSON array, in a new string. */
char *stack_namer_json(struct stack_namer *namer, uint32_t stack);

/* Adds its warnings to the selection, and frees it. */
void stack_namer_finish(struct stack_namer *namer, struct trace_selection *selection);
