#include "analyzer/cli/shared_options.h"

enum output_format option_format(const struct arguments *arguments)
{
    const char *name = option_text(arguments, "format", "text");
    return g_str_equal(name, "markdown") ? FORMAT_MARKDOWN
           : g_str_equal(name, "json")   ? FORMAT_JSON
           : g_str_equal(name, "csv")    ? FORMAT_CSV
                                         : FORMAT_TEXT;
}

bool option_wants_html(const struct arguments *arguments)
{
    return g_str_equal(option_text(arguments, "format", "text"), "html");
}

struct path_filter option_path_filter(const struct arguments *arguments)
{
    return (struct path_filter){.include = option_list(arguments, "include"),
                                .exclude = option_list(arguments, "exclude"),
                                .all = option_given(arguments, "all")};
}
