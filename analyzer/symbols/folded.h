/* Stacks in the folded form that flame-graph tools read: "program;main;parse;read 4096". */
#pragma once

#include "analyzer/trace/selection.h"

#include <stdio.h>

/* In the order of the choices of --weight. */
enum folded_weight {
    FOLDED_BYTES,
    FOLDED_COUNT,
};

/* Adds its warnings to the selection. */
bool folded_stacks_write(struct trace_selection *selection, enum folded_weight weight, FILE *out,
                         GError **error);
