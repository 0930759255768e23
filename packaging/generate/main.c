/* Writes the man pages, the completion scripts and the command reference into a folder. */
#include "analyzer/cli/cli.h"
#include "packaging/generate/generate.h"

static bool save(const char *folder, const char *name, const GString *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, text->str, (gssize)text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0644, error);
}

static bool save_man_pages(const GPtrArray *nodes, const char *folder, GError **error)
{
    for (guint i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        g_autofree char *name = g_strdup_printf("man1/%s.1", node->name);
        g_autoptr(GString) page = g_string_new(NULL);
        write_man_page(page, nodes, node);
        if (!save(folder, name, page, error))
            return false;
    }
    return true;
}

static GString *load(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, error) ? g_string_new(text) : NULL;
}

static bool generate(const char *sources, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) nodes = tree_list(&readscope_program);
    g_autoptr(GString) reference = g_string_new(NULL);
    g_autoptr(GString) bash = load(sources, "completion.bash", error);
    g_autoptr(GString) zsh = bash ? load(sources, "completion.zsh", error) : NULL;
    if (!zsh)
        return false;
    write_bash_tables(bash, nodes);
    write_zsh_completion(zsh, nodes);
    write_markdown_reference(reference, nodes);
    return save_man_pages(nodes, folder, error) && save(folder, "readscope.bash", bash, error) &&
           save(folder, "_readscope", zsh, error) && save(folder, "commands.md", reference, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 3 ? generate(argv[1], argv[2], &error)
                  : fail_usage(&error, "usage: generate PACKAGING_FOLDER OUTPUT_FOLDER"))
        return EXIT_DONE;
    print_error("%s", error->message);
    return EXIT_BAD_INPUT;
}
