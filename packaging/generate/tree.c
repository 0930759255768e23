#include "packaging/generate/tree.h"

static void node_free(void *data)
{
    struct node *node = data;
    g_free(node->path);
    g_free(node->name);
    g_free(node);
}

static struct node *node_new(const struct command *command, const struct node *parent)
{
    struct node *node = g_new(struct node, 1);
    node->command = command;
    node->parent = parent;
    node->path =
        parent ? g_strconcat(parent->path, " ", command->name, NULL) : g_strdup(command->name);
    node->name = g_strdelimit(g_strdup(node->path), " ", '-');
    return node;
}

GPtrArray *tree_list(const struct command *program)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(node_free);
    g_ptr_array_add(nodes, node_new(program, NULL));
    for (guint i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        gint place = (gint)i + 1;
        for (const struct command *const *sub = node->command->subcommands; sub && *sub; sub++)
            g_ptr_array_insert(nodes, place++, node_new(*sub, node));
    }
    return nodes;
}
