/* The root of the tree of commands, which the program runs and its manual describes. */
#pragma once

#include "analyzer/cli/command.h"

extern const struct command readscope_program;
