/* The files that are made from the commands' tables. `nodes` is tree_list's. */
#pragma once

#include "packaging/generate/tree.h"

void write_man_page(GString *out, const GPtrArray *nodes, const struct node *node);
void write_markdown_reference(GString *out, const GPtrArray *nodes);

/* The tables that packaging/completion.bash consults. */
void write_bash_tables(GString *out, const GPtrArray *nodes);
void write_zsh_completion(GString *out, const GPtrArray *nodes);
