/* The tree of commands as a list. */
#pragma once

#include "analyzer/cli/cli.h"

struct node {
    const struct command *command;
    char *path; /* "readscope hdf5 map" */
    char *name; /* "readscope-hdf5-map" */
    const struct node *parent;
};

/* Every node, each before its subcommands. */
GPtrArray *tree_list(const struct command *program);
